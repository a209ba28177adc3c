//go:build !linux

package camera

import "errors"

func readDevice(*feed, string) error {
	return errors.New("only Linux has V4L2 devices; give the camera's URL instead")
}
