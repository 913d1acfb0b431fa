package git

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/git-lfs/pktline"
)

// Fetches are left to git. For a push, git stores the objects but the stand-in moves the refs
// itself, so that its rules, the refs and the pull requests change in one step.

const (
	flush            = "0000"
	pushCapabilities = "report-status delete-refs side-band-64k atomic ofs-delta quiet object-format=sha1"

	dataBand     = "\x01"
	noticeBand   = "\x02"
	maxBandBytes = 65515
)

var pushCommand = regexp.MustCompile(`^([0-9a-f]{40}) ([0-9a-f]{40}) (\S+)$`)

// Push is what a client asks of receive-pack.
type Push struct {
	Updates []Update
	Atomic  bool

	sideBand bool // the client takes notices beside the report
}

// Refusal says why a ref was not moved.
type Refusal struct {
	Reason     string
	Violations []string // the repository's rules that were broken, if that is why
	Protected  bool     // they are those of a branch's protection, not of a ruleset
}

// RefuseAll refuses each of the push's refs for the same reason.
func (p Push) RefuseAll(reason string) map[string]Refusal {
	refusals := map[string]Refusal{}
	for _, u := range p.Updates {
		refusals[u.Ref] = Refusal{Reason: reason}
	}
	return refusals
}

func writePacket(w io.Writer, line string) { fmt.Fprintf(w, "%04x%s\n", len(line)+len("0000\n"), line) }

func announce(w io.Writer, service string) {
	writePacket(w, "# service="+service)
	fmt.Fprint(w, flush)
}

// UploadPack serves one step of a fetch; with no request, the opening advertisement.
func (r *Repo) UploadPack(w io.Writer, request io.Reader, protocol string) error {
	args := []string{"upload-pack", "--stateless-rpc"}
	if request == nil {
		args = append(args, "--advertise-refs")
		announce(w, "git-upload-pack")
	}
	cmd := r.command(append(args, r.dir)...)
	cmd.Env = append(cmd.Env, "GIT_PROTOCOL="+protocol)
	cmd.Stdin, cmd.Stdout = request, w
	return cmd.Run()
}

// AdvertisePush opens a push by listing the refs.
func (r *Repo) AdvertisePush(w io.Writer) {
	announce(w, "git-receive-pack")
	capabilities := "\x00" + pushCapabilities
	for _, ref := range slices.Sorted(maps.Keys(r.refs)) {
		if !strings.HasPrefix(ref, Pulls) {
			writePacket(w, r.refs[ref]+" "+ref+capabilities)
			capabilities = ""
		}
	}
	if capabilities != "" { // no ref has carried them
		writePacket(w, Zero+" capabilities^{}"+capabilities)
	}
	fmt.Fprint(w, flush)
}

// ReadPush reads a push's commands, and leaves the request at its pack.
func ReadPush(request *bufio.Reader) (Push, error) {
	var push Push
	lines, err := pktline.NewPktline(request, nil).ReadPacketList() // It reuses request's buffer, so it takes nothing of the pack.
	for _, line := range lines {
		command, capabilities, _ := strings.Cut(line, "\x00")
		push.Atomic = push.Atomic || slices.Contains(strings.Fields(capabilities), "atomic")
		push.sideBand = push.sideBand || slices.Contains(strings.Fields(capabilities), "side-band-64k")
		if match := pushCommand.FindStringSubmatch(command); match != nil {
			push.Updates = append(push.Updates, Update{Old: match[1], New: match[2], Ref: match[3]})
		} else if !strings.HasPrefix(command, "shallow ") {
			return push, fmt.Errorf("%q is not a push command", command)
		}
	}
	return push, err
}

// StorePack checks and stores the objects that follow a push's commands, if any do.
func (r *Repo) StorePack(request *bufio.Reader) error {
	if _, err := request.Peek(1); errors.Is(err, io.EOF) {
		return nil
	}
	_, err := r.run(request, "unpack-objects", "-q", "--strict")
	return err
}

// Report tells the client how its pack fared, and why each refused ref was refused.
// Git shows the notices after "remote:".
func (p Push) Report(w io.Writer, packErr error, refusals map[string]Refusal, notices []string) {
	if !p.sideBand {
		p.status(w, packErr, refusals)
		return
	}
	for _, notice := range notices {
		writePacket(w, noticeBand+notice)
	}
	var status bytes.Buffer
	p.status(&status, packErr, refusals)
	for part := range slices.Chunk(status.Bytes(), maxBandBytes) {
		fmt.Fprintf(w, "%04x%s%s", len(flush)+len(dataBand)+len(part), dataBand, part)
	}
	fmt.Fprint(w, flush)
}

// Abort ends a push with a notice, and with no word on any ref.
func (p Push) Abort(w io.Writer, notice string) {
	p.Updates = nil
	p.Report(w, nil, nil, []string{notice})
}

func (p Push) status(w io.Writer, packErr error, refusals map[string]Refusal) {
	if packErr != nil {
		writePacket(w, "unpack "+packErr.Error())
	} else {
		writePacket(w, "unpack ok")
	}
	for _, u := range p.Updates {
		switch refusal, refused := refusals[u.Ref]; {
		case packErr != nil:
			writePacket(w, "ng "+u.Ref+" unpacker error")
		case refused:
			writePacket(w, "ng "+u.Ref+" "+refusal.Reason)
		default:
			writePacket(w, "ok "+u.Ref)
		}
	}
	fmt.Fprint(w, flush)
}
