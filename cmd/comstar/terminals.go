package main

import (
	"fmt"
	"time"

	"comstar/internal/hub/admin"
	"comstar/internal/hub/ctl"
	"comstar/internal/hub/operator"
	"comstar/internal/platform/cli"
	"comstar/internal/protocol/terminal"
)

type inviteCommand struct {
	dataFlag
	Room    string        `arg:"" help:"The room's name."`
	Address []string      `help:"Where the terminal will find the hub; by default, the addresses that the tunnel listens on." placeholder:"HOST:PORT"`
	TTL     time.Duration `help:"How long the ticket lasts." default:"24h"`
}

func (c *inviteCommand) Run(env *cli.Env) error {
	return c.hub(env).Invite(admin.Invitation{Room: c.Room, Addresses: c.Address, TTL: c.TTL})
}

type ticketCommands struct {
	List     ticketListCommand     `cmd:"" help:"List the usable tickets, without their secrets."`
	Withdraw ticketWithdrawCommand `cmd:"" help:"Withdraw a ticket; its room's terminal stays paired."`
}

type ticketListCommand struct{ listFlags }

func (c *ticketListCommand) Run(env *cli.Env) error { return c.hub(env).ListTickets(c.Listing) }

type ticketWithdrawCommand struct {
	dataFlag
	ID string `arg:"" help:"The ticket's id, from 'comstar ticket list'."`
}

func (c *ticketWithdrawCommand) Run(env *cli.Env) error {
	_, err := operator.WithdrawTicket.Send(env.Ctx, c.Data, c.ID)
	return err
}

type cardCommand struct {
	Dir      string `arg:"" help:"The card's boot partition, named COMSTAR."`
	Ticket   string `arg:"" optional:"" help:"A ticket from 'comstar invite ROOM', for a hub on another network. Without one, the terminal shows a code."`
	WiFi     string `name:"wifi" placeholder:"NAME" help:"The Wi-Fi network. Its password is $$COMSTAR_WIFI_PASSWORD, or else is asked for or read from standard input; an empty one means an open network."`
	Country  string `placeholder:"CODE" help:"The Wi-Fi country, such as DE, GB or US."`
	TimeZone string `placeholder:"ZONE" help:"A time zone such as Europe/Berlin; the default is the hub's."`
	Hostname string `placeholder:"NAME" help:"The terminal's name on the network."`
	SSHKey   string `name:"ssh-key" placeholder:"FILE" help:"A public key that may log in as root; without one there is no SSH."`
	Hidden   bool   `help:"The Wi-Fi network does not announce its name."`
	HAT      string `name:"hat" placeholder:"CHIP" help:"A sound HAT: wm8960."`
	System   string `placeholder:"FILE" help:"Start this .system from now on. For a card that 'comstar update' has left as 'staged'."`
}

func (c *cardCommand) Run(env *cli.Env) error { return ctl.Card(*c).Write(env) }

type terminalsCommand struct{ listFlags }

func (c *terminalsCommand) Run(env *cli.Env) error { return c.hub(env).ListTerminals(c.Listing) }

type unpairCommand struct {
	dataFlag
	Room string `arg:"" help:"The room's name."`
}

func (c *unpairCommand) Run(env *cli.Env) error {
	_, err := operator.Unpair.Send(env.Ctx, c.Data, c.Room)
	return err
}

type updateCommand struct {
	listFlags
	Words  []string      `arg:"" name:"room-and-file" help:"ROOM FILE, or with --all, FILE: a comstar-bridge executable or a .system, with its .minisig beside it."`
	All    bool          `help:"Update every terminal: one first, and the rest if that one keeps it."`
	Within time.Duration `help:"How long the new version has to reconnect before it is rolled back." default:"2m"`
}

func (c *updateCommand) Run(env *cli.Env) error {
	if (c.All && len(c.Words) != 1) || (!c.All && len(c.Words) != 2) {
		return cli.UsageError("the usage is `comstar update ROOM FILE` or `comstar update --all FILE`")
	}
	if c.Within < terminal.MinTrial || c.Within > terminal.MaxTrial {
		return cli.UsageError(fmt.Sprintf("--within takes %s to %s", terminal.MinTrial, terminal.MaxTrial))
	}
	update := ctl.Update{All: c.All, Room: c.Words[0], File: c.Words[len(c.Words)-1], Within: c.Within}
	return c.hub(env).Update(update, c.Listing)
}

type logsCommand struct {
	dataFlag
	Room  string `arg:"" help:"The room's name."`
	Lines int    `help:"How many of the newest lines to print, up to 1000." short:"n" default:"100"`
}

func (c *logsCommand) Run(env *cli.Env) error {
	if c.Lines < 1 || c.Lines > terminal.MaxLogLines {
		return cli.UsageError(fmt.Sprintf("--lines takes 1 to %d", terminal.MaxLogLines))
	}
	return c.hub(env).Logs(admin.RoomLog{Room: c.Room, Lines: c.Lines})
}
