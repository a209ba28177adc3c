package main

import (
	"comstar/internal/hub/picture"
	"comstar/internal/platform/cli"
)

// scalePictureCommand is run by the hub, once for each picture.
type scalePictureCommand struct{}

func (scalePictureCommand) Run(env *cli.Env) error { return picture.Work(env.Ctx, env.In, env.Out) }
