// Command sign signs the files that it is given with the builder's key. Given none, it prints the public key.
package main

import (
	"fmt"
	"os"

	"comstar/internal/dev/signing"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "sign:", err)
		os.Exit(1)
	}
}

func run(files []string) error {
	key, err := signing.OwnKey(os.Stderr)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		fmt.Println(key.Public())
	}
	for _, file := range files {
		if err := signing.Sign(key, file); err != nil {
			return err
		}
	}
	return nil
}
