package queue

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
)

// What a log hides is a log of its own below it, with a text on each line. So the two are kept and deleted together.
func hiddenName(log string) string { return log + "/hidden" }

// Hide has every reader of a log get "[secret]" in place of the texts, also where they were written before.
// A text is at most one line.
func (l *Logs) Hide(ctx context.Context, name string, texts []string) error {
	w := l.Append(ctx, hiddenName(name))
	_, err := io.WriteString(w, strings.Join(texts, "\n")+"\n")
	return errors.Join(err, w.Close())
}

// Hidden lists the texts that a log hides, longest first, since one may hold another.
func (l *Logs) Hidden(ctx context.Context, name string) ([]string, error) {
	var all strings.Builder
	err := l.read(ctx, hiddenName(name), &all)
	texts := strings.FieldsFunc(all.String(), func(c rune) bool { return c == '\n' })
	slices.SortFunc(texts, func(a, b string) int { return len(b) - len(a) })
	return texts, err
}

// Read writes the log's first and last 10 MiB to w, with a line that says how much lies between.
// A log that nobody has written to is empty.
func (l *Logs) Read(ctx context.Context, name string, w io.Writer) error {
	hidden, err := l.Hidden(ctx, name)
	if err != nil {
		return err
	} else if len(hidden) == 0 {
		return l.read(ctx, name, w)
	}
	text, err := l.readWithout(ctx, name, hidden)
	if err == nil {
		_, err = io.WriteString(w, text)
	}
	return err
}

// Tail returns at most the log's last maxBytes, from a whole character on. Up to 64 KiB are cheap.
func (l *Logs) Tail(ctx context.Context, name string, maxBytes int) ([]byte, error) {
	hidden, err := l.Hidden(ctx, name)
	if err != nil {
		return nil, err
	} else if len(hidden) == 0 {
		return l.tail(ctx, name, maxBytes)
	}
	text, err := l.readWithout(ctx, name, hidden) // to cut first could leave the end of a hidden text
	return wholeAtStart([]byte(text[max(0, len(text)-maxBytes):])), err
}

func (l *Logs) readWithout(ctx context.Context, name string, hidden []string) (string, error) {
	var whole strings.Builder
	if err := l.read(ctx, name, &whole); err != nil {
		return "", err
	}
	return without(whole.String(), hidden), nil
}

func without(whole string, hidden []string) string {
	var pairs []string
	for _, text := range hidden {
		pairs = append(pairs, text, "[secret]")
	}
	return strings.NewReplacer(pairs...).Replace(whole)
}
