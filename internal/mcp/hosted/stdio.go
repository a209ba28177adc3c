package hosted

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"

	"comstar/internal/platform/budget"
	"comstar/internal/platform/child"
	"comstar/internal/protocol/rpc"
)

// A pipe is a wire to a child: one message a line.
type pipe struct {
	client  *client
	process *child.Process
	outbox  chan outgoing
}

// An outgoing is one line on its way to the child.
type outgoing struct {
	line    []byte
	written chan error // gets a *rpc.NotSent if the child cannot have read the message, and otherwise nil
}

// An exit is why a child's pipe broke.
type exit struct {
	error
	// lastWords ends its stderr. It may quote a call, so it is for the operator's eyes, and never for the log or a caller.
	lastWords string
}

func (p *pipe) lost() error {
	err := p.process.Lost()
	return exit{err, p.process.LastWords()}
}

// openPipe starts a child that lives as long as the client.
func openPipe(c *client, config child.Config) error {
	process, err := child.Start(c.ctx, config)
	if err != nil {
		return err
	}
	p := &pipe{client: c, process: process, outbox: make(chan outgoing)}
	c.wire = p
	if !c.spawn(func() { <-c.ctx.Done(); process.Stop() }) {
		process.Stop()
		return errStopped
	}
	c.spawn(p.write)
	c.spawn(p.read)
	return nil
}

func (p *pipe) initialized(string) {}

func (p *pipe) send(ctx context.Context, message rpc.Message, _ *question) error {
	if err := ctx.Err(); err != nil {
		return &rpc.NotSent{Cause: err}
	}
	if carriesCallersData(message.Method) || bytes.Contains(message.Params, []byte("resourceSubscriptions")) {
		p.process.Hush()
	}
	out := outgoing{line: message.Line(), written: make(chan error, 1)}
	select {
	case p.outbox <- out:
	case <-ctx.Done():
		return &rpc.NotSent{Cause: cmp.Or(context.Cause(p.client.ctx), errors.New("the server is not reading its input"))}
	}
	select {
	case err := <-out.written:
		return err
	case <-ctx.Done():
	}
	if p.client.ctx.Err() != nil {
		return <-out.written // the end of the run closes the pipe, so this does not wait long
	}
	return nil
}

// write finishes each line even if its caller has left, so that the next one starts clean.
func (p *pipe) write() {
	for {
		select {
		case out := <-p.outbox:
			n, err := p.process.Stdin.Write(out.line)
			if err != nil {
				p.client.end(p.lost())
			}
			if n < len(out.line)-1 { // a server may take a message that lacks only its newline
				out.written <- &rpc.NotSent{Cause: context.Cause(p.client.ctx)}
			} else {
				out.written <- nil
			}
		case <-p.client.ctx.Done():
			return
		}
	}
}

// read charges each line to the servers' account until it is known whose that is.
func (p *pipe) read() {
	ctx, end := budget.Open(p.client.ctx, p.client.account)
	defer end()
	reader, buffer := bufio.NewReaderSize(p.process.Stdout, 32<<10), budget.NewBuffer(ctx, rpc.MaxResult)
	for {
		l, err := readLine(reader, buffer)
		p.client.takeLine(l)
		if err != nil {
			p.client.end(p.lost())
			return
		}
	}
}
