package main

import (
	"fmt"

	"comstar/internal/hub/operator"
	"comstar/internal/hub/vision"
	"comstar/internal/platform/cli"
)

type faceCommands struct {
	Enroll faceEnrollCommand `cmd:"" help:"Teach vision a user's face, replacing any that it has."`
	List   faceListCommand   `cmd:"" help:"List the users whose faces vision knows."`
	Delete faceDeleteCommand `cmd:"" help:"Make vision forget a user's face."`
}

type faceEnrollCommand struct {
	dataFlag
	User   string   `arg:"" help:"Whose face it is."`
	Photos []string `arg:"" optional:"" name:"photo" help:"JPEG or PNG photos of that person alone."`
	Room   string   `help:"Take the photos now, with this room's camera." placeholder:"ROOM"`
}

func (c *faceEnrollCommand) Run(env *cli.Env) error {
	if (len(c.Photos) == 0) == (c.Room == "") {
		return cli.UsageError("give either photos or --room")
	}
	if len(c.Photos) > vision.MaxPhotos {
		return cli.UsageError(fmt.Sprintf("give at most %d photos", vision.MaxPhotos))
	}
	enrolment := vision.Enrolment{User: c.User, Room: c.Room}
	for _, path := range c.Photos {
		photo, err := vision.ReadPhoto(path)
		if err != nil {
			return err
		}
		enrolment.Photos = append(enrolment.Photos, photo)
	}
	user, err := operator.EnrolFace.Send(env.Ctx, c.Data, enrolment)
	if err == nil {
		env.Hintf("Enrolled %s. Try it with `comstar call who_is_present`.", user)
	}
	return err
}

type faceListCommand struct {
	dataFlag
	cli.Listing
}

func (c *faceListCommand) Run(env *cli.Env) error {
	users, err := operator.Faces.Send(env.Ctx, c.Data, operator.None{})
	if err != nil {
		return err
	}
	type face struct {
		UserID string `json:"userid"`
	}
	faces := []face{}
	for _, user := range users {
		faces = append(faces, face{user})
	}
	return cli.List(env, c.Listing, faces, "USER", func(f face) []string { return []string{f.UserID} })
}

type faceDeleteCommand struct {
	dataFlag
	User string `arg:"" help:"Whose face to forget."`
}

func (c *faceDeleteCommand) Run(env *cli.Env) error {
	_, err := operator.DeleteFace.Send(env.Ctx, c.Data, c.User)
	return err
}
