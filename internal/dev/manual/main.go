// Command manual writes a program's man page and shell completions from its own
// --help, so that they cannot go stale: manual PROGRAM SHARE VERSION
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	if len(os.Args) != 4 {
		fmt.Fprintln(os.Stderr, "usage: manual PROGRAM SHARE VERSION")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
		os.Exit(1)
	}
}

func run(program, share, version string) error {
	pages, err := readPages(program)
	if err != nil {
		return err
	}
	name := filepath.Base(program)
	for path, text := range map[string]string{
		"man/man1/" + name + ".1":             manPage(name, version, pages),
		"bash-completion/completions/" + name: completion(bash, name, pages),
		"zsh/site-functions/_" + name:         completion(zsh, name, pages),
	} {
		path = filepath.Join(share, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func manPage(name, version string, pages []page) string {
	var out strings.Builder
	escape := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, `"`, `\(dq`).Replace
	entries := func(list []entry) {
		for _, e := range list {
			fmt.Fprintf(&out, ".TP\n\\fB%s\\fR\n\\&%s\n", escape(e.term), escape(e.text))
		}
	}
	top := pages[0]
	fmt.Fprintf(&out, ".TH %s 1 \"\" \"comstar %s\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n.SH SYNOPSIS\n%s\n.SH OPTIONS\n",
		strings.ToUpper(name), escape(version), name, escape(top.about), escape(top.usage))
	entries(top.flags)
	out.WriteString(".SH COMMANDS\n")
	for _, p := range pages[1:] {
		fmt.Fprintf(&out, ".SS \"%s\"\n\\&%s\n", escape(p.usage), escape(p.about))
		entries(p.arguments)
		entries(slices.DeleteFunc(slices.Clone(p.flags), func(flag entry) bool {
			return slices.ContainsFunc(top.flags, func(common entry) bool { return common.term == flag.term })
		}))
	}
	fmt.Fprintf(&out, ".SH EXIT STATUS\n0 for done, 1 for failed and 2 for wrong usage.\n.SH SEE ALSO\n\\fI/usr/share/doc/%s/docs/\\fR\n", escape(name))
	return out.String()
}

// Each takes the program's name, then the arms of a case that set $offer.
// Where a command has only flags to offer, and no dash is typed, files are completed.
const (
	bash = `_%[1]s() {
	local offer word=${COMP_WORDS[COMP_CWORD]}
	case "${COMP_WORDS[*]:1:COMP_CWORD-1} " in
%[2]s	esac
	COMPREPLY=()
	if [[ $word == -* || " $offer" == *" "[a-z]* ]]; then
		mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$word")
	fi
}
complete -o default -F _%[1]s %[1]s
`
	zsh = `#compdef %[1]s
local offer
case "${words[2,CURRENT-1]} " in
%[2]sesac
if [[ $PREFIX == -* || " $offer" == *" "[a-z]* ]]; then
	compadd -- ${=offer}
else
	_files
fi
`
)

func completion(shell, name string, pages []page) string {
	var arms strings.Builder
	for _, c := range choices(pages) {
		fmt.Fprintf(&arms, "\t'%s '*) offer='%s' ;;\n", c.after, strings.Join(c.words, " "))
	}
	return fmt.Sprintf(shell, name, arms.String())
}
