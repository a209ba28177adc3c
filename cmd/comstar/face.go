package main

type faceCommands struct{}
