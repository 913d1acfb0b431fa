// Package browsertest gives a test a headless Chromium.
package browsertest

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// Step is something to do in the browser.
type Step = chromedp.Action[chromedp.Void]

// Browser is one tab of a Chromium that ends with the test, or after five minutes.
type Browser struct {
	Tab context.Context // for chromedp's own functions
	t   testing.TB
}

// Start returns a browser, which is launched by its first step.
func Start(t testing.TB) Browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("%v: run `make tools`", err)
	}
	ctx, stop := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute), chromedp.WindowSize(1100, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium's sandbox refuses root
	)...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	return Browser{Tab: ctx, t: t}
}

// Do takes the steps in order, and ends the test at the first that fails.
func (b Browser) Do(steps ...Step) {
	b.t.Helper()
	for i, step := range steps {
		if err := chromedp.Do(b.Tab, step); err != nil {
			b.t.Fatalf("step %d: %v", i+1, err)
		}
	}
}
