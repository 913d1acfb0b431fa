package agent

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"sluice/runner/sandbox"
)

const (
	// stopGrace is how long an agent has to save its session once it must stop.
	stopGrace = 5 * time.Second
	// maxMessage is the longest line that the ACP library reads.
	maxMessage = 10<<20 - 1
)

// process is a running agent and the connection to it.
type process struct {
	conn  *acp.Connection
	log   *transcript
	input io.Closer
	alive context.Context // ends when the agent is killed
	kill  context.CancelFunc

	running context.Context // ends when it is dead and its output has been read
	exit    error

	unclaimed atomic.Int64  // responses that the library has got, less the requests that have returned
	claimed   chan struct{} // a request has returned
}

// start runs the agent. It outlives ctx by stopGrace at most.
func start(ctx context.Context, sb *sandbox.Sandbox, command sandbox.Command, log *transcript, handle acp.MethodHandler) *process {
	stdin, input := io.Pipe()
	output, stdout := io.Pipe()
	messages, routed := io.Pipe()
	p := &process{conn: acp.NewConnection(handle, input, messages), log: log, input: input, claimed: make(chan struct{}, 1)}
	p.conn.SetLogger(slog.New(slog.DiscardHandler))
	p.alive, p.kill = context.WithCancel(context.WithoutCancel(ctx))
	var exited context.CancelFunc
	p.running, exited = context.WithCancel(context.Background())
	context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, p.kill) })

	command.Stdin, command.Stdout, command.Stderr = stdin, stdout, log
	go func() {
		p.exit = sb.Run(p.alive, command)
		stdin.Close()
		stdout.Close()
	}()
	go func() {
		p.routeOutput(output, routed)
		p.awaitClaims()
		routed.Close()
		exited()
	}()
	go func() { // If the library stops reading, routeOutput must not block.
		<-p.conn.Done()
		messages.Close()
	}()
	return p
}

// routeOutput passes requests and responses to the library, and the rest to the log. The library
// would disconnect on a burst of updates or one huge line, and drop whatever is not JSON.
func (p *process) routeOutput(output io.Reader, library io.Writer) {
	lines, log := bufio.NewReader(output), p.log
	for {
		raw, err := readLine(lines)
		line := redactMessage(raw, log.redact)
		message := gjson.ParseBytes(line)
		switch method := message.Get("method").String(); {
		case max(len(raw), len(line)) >= maxMessage:
			log.logEvent(fmt.Sprintf("Skipped a message of over %d MiB.", maxMessage>>20))
		case !message.IsObject() || !json.Valid(line):
			_, _ = log.Write(line)
		case method == acp.ClientMethodSessionUpdate:
			log.update(message.Get("params.update"))
		case message.Get("id").Type != gjson.Null || method == acp.ProtocolMethodCancelRequest:
			if method == "" {
				p.unclaimed.Add(1)
			}
			_, _ = library.Write(line) // If the library has disconnected, the pending request fails.
		}
		if err != nil {
			return
		}
	}
}

// awaitClaims lets requests take their responses before the library hears that the agent has ended. Given both at
// once, it picks either. A response that answers nothing is waited for only so long.
func (p *process) awaitClaims() {
	for limit := time.After(exitWait); p.unclaimed.Load() > 0; {
		select {
		case <-p.claimed:
		case <-limit:
			return
		}
	}
}

// readLine returns a line, cut a little after maxMessage.
func readLine(r *bufio.Reader) (line []byte, err error) {
	for {
		part, err := r.ReadSlice('\n')
		if len(line) < maxMessage {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// refusedError is an agent's answer to a request that it did not carry out.
type refusedError string

func (e refusedError) Error() string { return string(e) }

// request calls a method of the agent. If the agent dies instead, the error says how.
func request[Response any](ctx context.Context, p *process, method string, params any) (Response, error) {
	response, err := acp.SendRequest[Response](p.conn, ctx, method, params)
	p.unclaimed.Add(-1)
	select {
	case p.claimed <- struct{}{}:
	default:
	}
	var refusal *acp.RequestError
	switch {
	case err == nil:
		return response, nil
	case ctx.Err() != nil:
		return response, context.Cause(ctx)
	case !errors.As(err, &refusal):
		return response, err
	case p.gone() || bytes.Contains(refusal.Data, []byte(io.ErrClosedPipe.Error())):
		p.end(exitWait)
		cause := cmp.Or(p.exit, errors.New("exit status 0"))
		return response, fmt.Errorf("the agent ended before its turn did: %w%s", cause, p.log.stderrTail())
	}
	data := gjson.ParseBytes(refusal.Data)
	detail := cmp.Or(data.Get("details").String(), data.Get("message").String(), data.Get("error").String(), data.String())
	if strings.Contains(refusal.Message, detail) {
		return response, refusedError(clip(refusal.Message, maxShown))
	}
	return response, refusedError(clip(refusal.Message+": "+detail, maxShown))
}

func (p *process) gone() bool {
	select {
	case <-p.conn.Done():
		return true
	default:
		return false
	}
}

// end closes the agent's input, gives it that long to exit by itself, and kills it.
func (p *process) end(wait time.Duration) {
	p.input.Close()
	defer time.AfterFunc(wait, p.kill).Stop()
	<-p.running.Done()
	p.kill()
}
