package queue

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// HeadTail is a writer that keeps the start and the end of any amount of text, in bounded memory.
// It is not safe for concurrent use.
type HeadTail struct {
	headSize, tailSize int

	head    []byte
	omitted int64
	tail    []byte // grows a quarter past its size before it is cut, so that bytes are seldom moved
}

// NewHeadTail returns a writer that keeps the first head and the last tail bytes.
func NewHeadTail(head, tail int) *HeadTail {
	return &HeadTail{headSize: max(head, 0), tailSize: max(tail, 0)}
}

// Write never fails.
func (h *HeadTail) Write(p []byte) (int, error) {
	room := min(h.headSize-len(h.head), len(p))
	h.head = append(h.head, p[:room]...)
	rest := p[room:]
	if len(h.tail)+len(rest) > h.tailSize+h.tailSize/4 {
		kept := last(h.tail, h.tailSize-len(rest))
		h.omitted += int64(len(h.tail) - len(kept) + max(len(rest)-h.tailSize, 0))
		h.tail, rest = append(h.tail[:0], kept...), last(rest, h.tailSize)
	}
	h.tail = append(h.tail, rest...)
	return len(p), nil
}

// WriteTo writes what was kept. A gap splits no character, and has a line that gives its size.
func (h *HeadTail) WriteTo(w io.Writer) (int64, error) { return h.excerpt(h.tailSize).writeTo(w) }

// String returns what WriteTo writes.
func (h *HeadTail) String() string {
	var text strings.Builder
	_, _ = h.WriteTo(&text) // A Builder never fails.
	return text.String()
}

// excerpt returns the head and at most tailSize bytes of the tail. It is valid until the next write.
func (h *HeadTail) excerpt(tailSize int) excerpt {
	tail := last(h.tail, tailSize)
	return excerpt{h.head, h.omitted + int64(len(h.tail)-len(tail)), tail}
}

// add writes an excerpt as if it were the whole text that it was taken from.
func (h *HeadTail) add(e excerpt) {
	_, _ = h.Write(e.Head)
	if e.Omitted > 0 {
		h.headSize = len(h.head)
		h.omitted += int64(len(h.tail)) + e.Omitted
		h.tail = h.tail[:0]
	}
	_, _ = h.Write(e.Tail)
}

// excerpt is a text with at most one gap. Its fields' names are part of the stored format.
type excerpt struct {
	Head    []byte
	Omitted int64
	Tail    []byte
}

func (e excerpt) writeTo(w io.Writer) (int64, error) {
	head, gap, tail := e.Head, "", e.Tail
	if e.Omitted > 0 {
		head, tail = wholeAtEnd(head), wholeAtStart(tail)
		gap = fmt.Sprintf("[… %d bytes left out …]\n", e.Omitted+int64(len(e.Head)-len(head)+len(e.Tail)-len(tail)))
		if len(head) > 0 && head[len(head)-1] != '\n' {
			gap = "\n" + gap
		}
	}
	return io.Copy(w, io.MultiReader(bytes.NewReader(head), strings.NewReader(gap), bytes.NewReader(tail)))
}

// end returns an excerpt of at most the last size bytes, with all before them omitted.
func (e excerpt) end(size int) excerpt {
	h := NewHeadTail(0, size)
	h.add(e)
	return h.excerpt(size)
}

// pieces splits an excerpt into small ones, which add up to it.
func (e excerpt) pieces(size int) (pieces []excerpt) {
	for text := range slices.Chunk(e.Head, size) {
		pieces = append(pieces, excerpt{Head: text})
	}
	pieces = append(pieces, excerpt{Omitted: e.Omitted})
	for text := range slices.Chunk(e.Tail, size) {
		pieces = append(pieces, excerpt{Tail: text})
	}
	return pieces
}

func last(text []byte, n int) []byte { return text[len(text)-min(max(n, 0), len(text)):] }

// wholeAtEnd drops the start of a character that was cut off.
func wholeAtEnd(text []byte) []byte {
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			return text[:i]
		}
	}
	return text
}

// wholeAtStart drops the rest of a character that was cut off.
func wholeAtStart(text []byte) []byte {
	for i := 1; i < utf8.UTFMax && len(text) > 0 && !utf8.RuneStart(text[0]); i++ {
		text = text[1:]
	}
	return text
}
