package agent

import (
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// maxUSD bounds what an agent may report, so that sums stay finite.
	maxUSD = 1e9
	// priceWait is how long a call to the model is delayed for the price of the call before it.
	priceWait      = 3 * time.Second
	maxPriceReport = 8 << 20
)

// costTracker adds up what a turn costs in dollars. Over ACP an agent reports its session's total, mostly
// when the turn ends. If it also reports the price of each call to its model, it can be stopped in
// mid-turn, and its cost is known even if it is killed.
type costTracker struct {
	before  float64    // the session's total when the turn began
	served  func() int // how many calls the model has taken
	changed func()

	mu       sync.Mutex
	total    float64
	totalFor int           // how many calls the total covers; -1 until there is one
	priced   int           // how many calls have a price
	unpriced int           // how many calls' prices are no longer awaited
	sum      float64       // of the prices
	guessed  bool          // The agent has priced a model that it does not know.
	arrived  chan struct{} // closed and replaced when a price arrives
}

func newCostTracker(before float64, served func() int, changed func()) *costTracker {
	return &costTracker{before: before, served: served, changed: changed, totalFor: -1, arrived: make(chan struct{})}
}

// report takes the cost in a session update, if it has one.
func (t *costTracker) report(cost gjson.Result) {
	amount := cost.Get("amount").Float()
	if cost.Get("currency").String() != "USD" || !(amount >= 0 && amount < maxUSD) {
		return
	}
	t.mu.Lock()
	t.total, t.totalFor = amount, t.served()
	t.mu.Unlock()
	t.changed()
}

// ServeHTTP reads the price of each call from the agent's OpenTelemetry log records, in JSON.
func (t *costTracker) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPriceReport))
	if err != nil || !gjson.ValidBytes(body) {
		http.Error(w, "this is no log export in JSON", http.StatusBadRequest)
		return
	}
	for _, record := range gjson.GetBytes(body, "resourceLogs.#.scopeLogs|@flatten|#.logRecords|@flatten").Array() {
		// The value's one field is named after its type.
		if cost := record.Get(`attributes.#(key=="cost_usd").value.*`); cost.Exists() && cost.Float() >= 0 && cost.Float() < maxUSD {
			t.add(cost.Float())
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, "{}")
}

func (t *costTracker) add(usd float64) {
	t.mu.Lock()
	t.priced, t.sum = t.priced+1, t.sum+usd
	close(t.arrived)
	t.arrived = make(chan struct{})
	t.mu.Unlock()
	t.changed()
}

// await waits briefly until that many calls have a price. A price that does not come is never awaited again.
func (t *costTracker) await(calls int) {
	for timeout := time.After(priceWait); ; {
		t.mu.Lock()
		missing, arrived := calls-t.priced-t.unpriced, t.arrived
		t.mu.Unlock()
		if missing <= 0 {
			return
		}
		select {
		case <-arrived:
		case <-timeout:
			t.mu.Lock()
			t.unpriced = max(t.unpriced, calls-t.priced)
			t.mu.Unlock()
			return
		}
	}
}

// distrust makes the turn's cost unknown, and reports whether it was known until now.
func (t *costTracker) distrust() (first bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	first, t.guessed = !t.guessed, true
	return first
}

// usd is what the turn has cost so far, and whether that covers all its calls.
func (t *costTracker) usd() (usd float64, complete bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	usd = t.total
	if usd >= t.before { // Otherwise the agent has counted from zero.
		usd -= t.before
	}
	usd, served := max(usd, t.sum), t.served()
	if t.guessed || usd == 0 && served > 0 { // The agent knows no price for this model.
		return 0, false
	}
	return usd, t.totalFor >= served || t.priced >= max(served, 1)
}

// sessionUSD is the total that the session's next turn starts from.
func (t *costTracker) sessionUSD() float64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.totalFor >= t.served() {
		return t.total
	}
	return max(t.total, t.before+t.sum)
}
