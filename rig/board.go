package rig

import "regexp"

var boardLink = regexp.MustCompile(`http\S+key=\w+`)

// BoardLink is the signed link to the board that the App has printed.
func (w *World) BoardLink() (link string) {
	w.T.Helper()
	Eventually(w.T, "the board's link", func() bool { link = boardLink.FindString(w.App.Output()); return link != "" })
	return link
}
