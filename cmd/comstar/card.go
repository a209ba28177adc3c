package main

type cardCommand struct{}
