package web

import (
	"testing"

	"sluice/rig/expect"
)

func TestAReportKeepsOnlyTheLinksWithinIt(t *testing.T) {
	for page, want := range map[string]string{
		`<a href="#end"><image href='data:,'><linked>`:  `<a href="#end"><image href='data:,'><linked>`,
		"<a HREF\n= //a.invalid><a xlink:href=\"x#\">":  "<a &#72;REF\n= //a.invalid><a xlink:&#104;ref=\"x#\">",
		"<LINK/rel=preconnect><iframe\fsrcdoc=x><meta>": "<wbr/rel=preconnect><wbr\fsrcdoc=x><wbr>",
	} {
		expect.Equal(t, page, withoutConnections(page), want)
	}
}
