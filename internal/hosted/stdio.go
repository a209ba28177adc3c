package hosted

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"

	"comstar/internal/child"
	"comstar/internal/rpc"
)

// edge is how much is kept of each end of a line that is too long.
const edge = 128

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

func (p *pipe) greeted(string) {}

func (p *pipe) send(ctx context.Context, message rpc.Message, _ *question) error {
	line, err := json.Marshal(message)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return &rpc.NotSent{Cause: err}
	}
	if carriesCallersData(message.Method) || bytes.Contains(message.Params, []byte("resourceSubscriptions")) {
		p.process.Hush()
	}
	out := outgoing{line: append(line, '\n'), written: make(chan error, 1)}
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

func (p *pipe) read() {
	for reader := bufio.NewReaderSize(p.process.Stdout, 32<<10); ; {
		line, whole, err := readLine(reader, rpc.MaxResult)
		var message rpc.Message
		if !whole {
			id := idAtEdge(line)
			p.client.watchdog.heard("", id)
			p.client.settle(id, answer{err: rpc.ErrTooLarge})
		} else if json.Unmarshal(line, &message) == nil { // servers print banners too
			p.client.receive(message, nil)
		}
		if err != nil {
			p.client.end(p.lost())
			return
		}
	}
}

// readLine returns a line of up to limit bytes whole, and only the two ends of a longer one.
func readLine(reader *bufio.Reader, limit int) (line []byte, whole bool, err error) {
	for whole = true; ; {
		part, err := reader.ReadSlice('\n')
		line = append(line, part...)
		if whole = whole && len(line) <= limit; !whole && len(line) > 2*edge {
			line = append(line[:edge], line[len(line)-edge:]...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, whole, err
		}
	}
}

// idAtEdge finds the id of a response that names it before or after its result.
func idAtEdge(ends []byte) string {
	const version, id = `"jsonrpc":"2.0"`, `"id":(\d+)`
	pattern := regexp.MustCompile(`^\{(?:` + version + `,)?` + id + `|,` + id + `(?:,` + version + `)?\}$`)
	match := pattern.FindSubmatch(bytes.Join(bytes.Fields(ends), nil))
	if match == nil {
		return ""
	}
	return string(match[1]) + string(match[2])
}
