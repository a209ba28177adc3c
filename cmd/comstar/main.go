// Command comstar is the hub, and the commands that operate it.
package main

import (
	"os"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"comstar/internal/build"
	"comstar/internal/hub/ctl"
	"comstar/internal/platform/cli"
)

type commands struct {
	Serve      serveCommand      `cmd:"" help:"Run the hub."`
	Console    consoleCommand    `cmd:"" help:"Print a one-time link that logs a browser in to the web console."`
	Approve    approveCommand    `cmd:"" help:"Pair the terminal that shows or speaks this code with a room."`
	Waiting    waitingCommand    `cmd:"" help:"List the terminals that wait for their codes to be approved."`
	Invite     inviteCommand     `cmd:"" help:"Print a one-time ticket that pairs a terminal with a room."`
	Ticket     ticketCommands    `cmd:"" help:"List or withdraw the tickets that can still pair a terminal."`
	Card       cardCommand       `cmd:"" help:"Write comstar.yaml onto a flashed card; needs no hub."`
	Terminals  terminalsCommand  `cmd:"" help:"List the terminals."`
	Rename     renameCommand     `cmd:"" help:"Give a room another name; it keeps its terminal and its tokens."`
	Unpair     unpairCommand     `cmd:"" help:"Drop a room's terminal, at once and for good."`
	Room       roomCommands      `cmd:"" help:"See, change and test a terminal's speaker, microphone and other settings."`
	Update     updateCommand     `cmd:"" help:"Send terminals a new system or bridge; each goes back if it fails."`
	Connect    connectCommand    `cmd:"" help:"Make a token for an MCP client, and print what to paste into it."`
	Token      tokenCommands     `cmd:"" help:"Manage the bearer tokens of MCP clients."`
	Tools      toolsCommand      `cmd:"" help:"List the tools."`
	Call       callCommand       `cmd:"" help:"Call a tool and print its result."`
	Add        addCommands       `cmd:"" help:"Try a Home Assistant or an MCP server, add it to the configuration, and reload."`
	Check      checkCommand      `cmd:"" help:"Check a configuration and all it refers to, with no hub running."`
	Doctor     doctorCommand     `cmd:"" help:"Check each part for real, and give the fix for each failure."`
	Logs       logsCommand       `cmd:"" help:"Print the end of a terminal's log."`
	Reload     reloadCommand     `cmd:"" help:"Make the hub read its configuration again."`
	Services   servicesCommand   `cmd:"" help:"List the services, with each one's health."`
	Skill      skillCommands     `cmd:"" help:"Run skills."`
	Routines   routineCommands   `cmd:"" help:"List the routines, or fire one now."`
	Operations operationsCommand `cmd:"" help:"Show recent side effects, newest first."`
	Reconcile  reconcileCommand  `cmd:"" help:"List or settle the side effects whose outcome is unknown."`
	Voice      voiceCommands     `cmd:"" help:"Install the engines that hear and say free speech."`
	Face       faceCommands      `cmd:"" help:"Manage the faces that vision knows."`
	Google     googleCommands    `cmd:"" help:"Link users' Google accounts."`
	Backup     backupCommand     `cmd:"" help:"Save a hub's data to one file, while it runs or not."`
	Restore    restoreCommand    `cmd:"" help:"Set a data folder up from a backup."`
	Stdio      stdioCommand      `cmd:"" help:"Bridge a stdio-only MCP client to a hub; the token is $COMSTAR_TOKEN."`
	Help       helpCommand       `cmd:"" help:"Describe a command, or list them all."`

	ScalePicture scalePictureCommand `cmd:"" hidden:""`

	Version kong.VersionFlag `help:"Print the version."`
}

type dataFlag struct {
	Data string `help:"The hub's data folder." env:"COMSTAR_DATA" default:"${data}" type:"path" placeholder:"DIR"`
}

func (f dataFlag) hub(env *cli.Env) ctl.Hub { return ctl.Hub{Env: env, Data: f.Data} }

type listFlags struct {
	dataFlag
	cli.Listing
}

type helpCommand struct {
	Command []string `arg:"" optional:"" help:"A command, such as 'token create'."`
}

func (c *helpCommand) Run(env *cli.Env) error { return run(env, append(c.Command, "--help")) }

func main() { os.Exit(cli.Main("comstar", run)) }

func run(env *cli.Env, args []string) error {
	parser := kong.Must(grammarFor(args), kong.Name("comstar"), kong.Description("Gives an AI agent a body in a room: the hub."),
		kong.Vars{"version": build.Version, "data": cli.DefaultData("comstar")},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	command, err := parser.Parse(args)
	if err != nil {
		return cli.UsageError(err.Error() + "; see `comstar --help`")
	}
	return command.Run(env)
}

// grammarFor narrows [commands] to the one that args begin with, if any. Reading all their tags is a third of a short command's time.
func grammarFor(args []string) any {
	all := reflect.TypeFor[commands]()
	version, _ := all.FieldByName("Version")
	for field := range all.Fields() {
		_, isCommand := field.Tag.Lookup("cmd")
		if isCommand && len(args) > 0 && args[0] == strings.ToLower(field.Name) && field.Tag.Get("name") == "" {
			return reflect.New(reflect.StructOf([]reflect.StructField{field, version})).Interface()
		}
	}
	return &commands{}
}
