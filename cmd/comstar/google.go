package main

type googleCommands struct{}
