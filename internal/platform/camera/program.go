package camera

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"comstar/internal/platform/child"
)

func readRpicam(f *feed) error {
	return readProgram(f, child.Config{Command: strings.Fields(
		"rpicam-vid -v 0 -t 0 -n --codec mjpeg --width 640 --height 480 --framerate 5 --flush -o -")})
}

// readRTSP gives ffmpeg the URL in a playlist on stdin, since any user can read a command line.
func readRTSP(f *feed, u *url.URL) error {
	playlist := "ffconcat version 1.0\nfile '" + strings.ReplaceAll(u.String(), "'", `'\''`) + `'
option rtsp_transport tcp
option allowed_media_types video
option timeout 10000000
option analyzeduration 1
option fpsprobesize 0
`
	return readProgram(f, child.Config{Input: playlist, Secrets: secrets(u), Command: strings.Fields(`ffmpeg -nostdin -loglevel error
		-protocol_whitelist pipe,rtsp,rtsps,rtp,tcp,tls -analyzeduration 1 -fpsprobesize 0 -threads 1 -f concat -safe 0 -i pipe:0
		-map 0:v:0 -vf fps=5,scale='min(1280,iw)':-2 -threads 1 -c:v mjpeg -q:v 5 -flush_packets 1 -f image2pipe pipe:1`)})
}

// secrets are the parts of a URL in which cameras carry credentials.
func secrets(u *url.URL) (parts []string) {
	password, _ := u.User.Password()
	for _, part := range []string{u.String(), u.User.String(), password, u.RawQuery, strings.TrimPrefix(u.EscapedPath(), "/")} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// readProgram runs a program that writes JPEGs back to back.
func readProgram(f *feed, config child.Config) error {
	program, err := child.Start(f.ctx, config)
	if err != nil {
		return fmt.Errorf("%w; check that %s is installed", err, config.Command[0])
	}
	defer program.Stop()
	err = readStream(f, program.Stdout)
	if !errors.Is(err, errTooLarge) {
		err = fmt.Errorf("%w; check the camera and how it is named", program.Lost())
	}
	f.stop(err) // so that callers need not wait for the program to go
	return err
}
