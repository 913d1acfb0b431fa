package agent

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"sluice/workflow"
)

// ErrBudget ends a turn whose agent would have gone on with nothing left of its allowance.
var ErrBudget = errors.New("the budget is used up")

const (
	// maxUSD bounds what an agent may report, so that sums stay finite.
	maxUSD = 1e9
	// receiptWait is how long a call is kept back for the price of the one before it.
	receiptWait = 3 * time.Second
	maxReceipts = 8 << 20
)

// till adds up a turn's money. Over ACP an agent gives its session's total, mostly when the turn
// ends. One that also sends a receipt for each call to its model can be stopped in mid-turn, and
// has a known cost when it is killed.
type till struct {
	before  float64    // the session's total when the turn began
	served  func() int // how many calls the model has taken
	changed func()

	mu         sync.Mutex
	total      float64
	totalFor   int // how many calls the total covers; -1 until there is one
	receipts   int
	writtenOff int
	sum        float64       // of the receipts
	arrived    chan struct{} // closed, and replaced, at each receipt
}

func newTill(before float64, served func() int, changed func()) *till {
	return &till{before: before, served: served, changed: changed, totalFor: -1, arrived: make(chan struct{})}
}

// report takes the cost in a session update, if it has one.
func (t *till) report(cost gjson.Result) {
	amount := cost.Get("amount").Float()
	if cost.Get("currency").String() != "USD" || !(amount >= 0 && amount < maxUSD) {
		return
	}
	t.mu.Lock()
	t.total, t.totalFor = amount, t.served()
	t.mu.Unlock()
	t.changed()
}

// ServeHTTP takes receipts: the OpenTelemetry log records, in JSON, that have a cost.
func (t *till) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxReceipts))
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

func (t *till) add(usd float64) {
	t.mu.Lock()
	t.receipts, t.sum = t.receipts+1, t.sum+usd
	close(t.arrived)
	t.arrived = make(chan struct{})
	t.mu.Unlock()
	t.changed()
}

// await waits a little for the receipts of that many calls, and writes off those that don't come.
func (t *till) await(calls int) {
	for patience := time.After(receiptWait); ; {
		t.mu.Lock()
		missing, arrived := calls-t.receipts-t.writtenOff, t.arrived
		t.mu.Unlock()
		if missing <= 0 {
			return
		}
		select {
		case <-arrived:
		case <-patience:
			t.mu.Lock()
			t.writtenOff = max(t.writtenOff, calls-t.receipts)
			t.mu.Unlock()
			return
		}
	}
}

// usd is what the turn has cost so far, and whether that covers all its calls.
func (t *till) usd() (usd float64, whole bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	usd = t.total
	if usd >= t.before { // else the agent has counted from zero
		usd -= t.before
	}
	usd, served := max(usd, t.sum), t.served()
	if usd == 0 && served > 0 { // it has no price for this model
		return 0, false
	}
	return usd, t.totalFor >= served || t.receipts >= max(served, 1)
}

// sessionUSD is the total that the session's next turn starts from.
func (t *till) sessionUSD() float64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.totalFor >= t.served() {
		return t.total
	}
	return max(t.total, t.before+t.sum)
}

// spent is the turn's cost so far.
func (r *run) spent() (cost workflow.Cost) {
	cost.USD, _ = r.till.usd()
	if r.model != nil {
		cost.Tokens, _ = r.model.Tokens()
	}
	return cost
}

func (r *run) tellSpent() {
	if r.turn.Spent != nil {
		r.turn.Spent(r.spent())
	}
}

func (r *run) broke() bool {
	select {
	case <-r.turn.Exhausted:
		return true
	default:
		left := workflow.Left(r.turn.Allowance, r.spent())
		return left.USD < 0 || left.Tokens < 0
	}
}

// admit decides on the agent's next call to its model.
func (r *run) admit() error {
	if r.profile.receipts && r.turn.Allowance.USD != 0 {
		r.till.await(r.model.Completed())
	}
	if r.broke() {
		return ErrBudget
	}
	return nil
}

// heard takes an update of the working agent. Without a gateway its calls can't be seen, so it
// is stopped at the first thing that it does with nothing left.
func (r *run) heard(update gjson.Result) {
	if update.Get("sessionUpdate").String() == "usage_update" {
		r.till.report(update.Get("cost"))
	} else if r.model == nil && r.broke() {
		r.stop(ErrBudget)
	}
}

// stopWhenExhausted is for an agent without a gateway, which may spend more in silence.
func (r *run) stopWhenExhausted(ctx context.Context) {
	select {
	case <-r.turn.Exhausted:
		r.stop(ErrBudget)
	case <-ctx.Done():
	}
}
