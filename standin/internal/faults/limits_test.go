package faults

import (
	"net/http"
	"testing"
	"time"
)

var (
	read  = Request{Resource: Core}
	write = Request{Resource: Core, Write: true}
	epoch = time.Unix(1000, 0)
)

// spend makes requests at a steady pace until one is refused, and returns how many were allowed.
func spend(l *Limits, r Request, pace time.Duration) (int, Verdict, http.Header) {
	for count := 0; ; count++ {
		header := http.Header{}
		if verdict := l.Admit(r, epoch.Add(time.Duration(count)*pace), time.Hour, header); verdict != Allowed {
			return count, verdict, header
		}
		l.Done(r, http.StatusOK, header)
	}
}

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct {
		request    Request
		pace       time.Duration
		count      int
		verdict    Verdict
		retryAfter string
	}{
		"primary":           {read, 100 * time.Millisecond, 5000, OverPrimary, ""},
		"REST points":       {read, 0, 900, OverSecondary, "60"},
		"GraphQL points":    {Request{Resource: GraphQL}, 0, 2000, OverSecondary, "60"},
		"content by minute": {write, 0, 80, OverSecondary, "60"},
		"content by hour":   {write, time.Second, 500, OverSecondary, "3100"},
	} {
		var limits Limits
		count, verdict, header := spend(&limits, c.request, c.pace)
		if count != c.count || verdict != c.verdict || header.Get("Retry-After") != c.retryAfter {
			t.Errorf("%s: verdict %d after %d requests, with %v", name, verdict, count, header)
		}
		if limits.Admit(c.request, epoch.Add(time.Hour), time.Hour, header) != Allowed {
			t.Errorf("%s: still refused after an hour", name)
		}
	}
}

func TestContentBlockMayNotSayHowLongItLasts(t *testing.T) {
	var limits Limits
	spend(&limits, write, time.Second)
	header := http.Header{}
	if limits.Admit(write, epoch.Add(time.Minute*30), time.Hour, header) != OverSecondary || header.Get("Retry-After") != "" {
		t.Errorf("the second refusal has %v", header)
	}
}

func TestNotModifiedIsFree(t *testing.T) {
	var limits Limits
	header := http.Header{}
	limits.Admit(read, epoch, time.Hour, header)
	limits.Done(read, http.StatusNotModified, header)
	if header.Get("X-Ratelimit-Remaining") != "5000" || header.Get("X-Ratelimit-Reset") != "4600" {
		t.Errorf("headers are %v", header)
	}
}
