//go:build !linux

package input

import (
	"errors"
	"os"
)

func rangeOf(*os.File, ...uintptr) []int32 { return nil }
func touchState(*os.File) []event          { return nil }
func onlyKeys(*os.File, []uint16) error    { return errors.ErrUnsupported }
