package camera

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
)

var variable = regexp.MustCompile(`\$\{(\w+)\}`)

// Expand fills in each ${VAR} of a camera's URL. In the login or the query, a
// value is escaped, so that a password may hold any character.
func Expand(source string) (string, error) {
	source = strings.TrimSpace(source)
	address, _, _ := strings.Cut(source, "?")
	var out strings.Builder
	done := 0
	for _, at := range variable.FindAllStringSubmatchIndex(source, -1) {
		name := source[at[2]:at[3]]
		value := os.Getenv(name)
		if value == "" {
			return "", fmt.Errorf("%s is not set; put it in the environment", name)
		}
		if at[0] < strings.LastIndex(address, "@") || at[0] > len(address) {
			value = strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		}
		out.WriteString(source[done:at[0]] + value)
		done = at[1]
	}
	return out.String() + source[done:], nil
}
