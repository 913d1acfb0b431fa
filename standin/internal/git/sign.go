package git

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
)

// Seal is the signature that a commit carries. The zero value is that of an unsigned commit.
type Seal struct {
	Signature string
	Payload   string // the commit without its signature
}

// Verified reports whether the stand-in signed this very payload. It knows nobody else's key.
func (s Seal) Verified() bool {
	lines := strings.Split(s.Signature, "\n")
	return len(lines) > 2 && s.Signature == sign(s.Payload, lines[2])
}

// sign has the look of PGP and no secret. The salt gives each signing another commit id, as on GitHub.
func sign(payload, salt string) string {
	return fmt.Sprintf("-----BEGIN PGP SIGNATURE-----\n\n%s\n%x\n-----END PGP SIGNATURE-----", salt, sha256.Sum256([]byte(salt+payload)))
}

// WriteSigned stores a commit with the stand-in's own signature. Its message gets no final newline.
func (r *Repo) WriteSigned(d Draft) (*Commit, error) {
	return r.WriteWith(d, func(payload string) string { return sign(payload, rand.Text()) })
}

// WriteWith is WriteSigned with somebody else's signature.
func (r *Repo) WriteWith(d Draft, signature func(payload string) string) (*Commit, error) {
	plain, err := r.Write(d)
	if err != nil {
		return nil, err
	}
	payload := strings.TrimSuffix(string(r.Object(plain.SHA).Data), "\n")
	header, message, _ := strings.Cut(payload, "\n\n")
	signed := header + "\ngpgsig " + strings.ReplaceAll(signature(payload), "\n", "\n ") + "\n\n" + message
	sha, err := r.run(strings.NewReader(signed), "hash-object", "-w", "-t", "commit", "--stdin")
	if err != nil {
		return nil, err
	}
	return r.Commit(strings.TrimSpace(sha)), nil
}

func parseSeal(header, message string) Seal {
	before, rest, found := strings.Cut(header, "\ngpgsig ")
	if !found {
		return Seal{}
	}
	lines := strings.Split(rest, "\n")
	signature := lines[0]
	for lines = lines[1:]; len(lines) > 0 && strings.HasPrefix(lines[0], " "); lines = lines[1:] {
		signature += "\n" + lines[0][1:]
	}
	return Seal{signature, strings.Join(append([]string{before}, lines...), "\n") + "\n\n" + message}
}
