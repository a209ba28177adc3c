//go:build !linux || !cgo

package codepages

func shed() {}
