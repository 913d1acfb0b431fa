package recovery

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"sluice/gh"
	"sluice/queue"
	"sluice/queue/queuetest"
	"sluice/runner/metrics"
	"sluice/runner/store"
	"sluice/webhooks"
)

// withLog returns a Recovery whose GitHub lists those deliveries, each a command on issue 1.
func withLog(t *testing.T, list func() []gh.Delivery) *Recovery {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /app", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"slug": "sluice"}`) })
	routes.HandleFunc("GET /app/hook/deliveries", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(list()) })
	routes.HandleFunc("GET /app/hook/deliveries/{id}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"request": {"payload": {"action": "created", "repository": {"id": 7}, "issue": {"number": 1}, "comment": {"body": "/accept"}}}}`)
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	app, err := gh.Connect(t.Context(), gh.Options{AppID: 1, APIURL: server.URL,
		PrivateKey: pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})})
	if err != nil {
		t.Fatal(err)
	}
	q := queuetest.Open(t)
	return &Recovery{GitHub: app, Queue: q, Metrics: metrics.New(q, app, 1), Log: slog.New(slog.DiscardHandler)}
}

func missed(id int64, at time.Time) gh.Delivery {
	return gh.Delivery{ID: id, GUID: fmt.Sprint(id), Event: "issue_comment", Action: "created", At: at}
}

func TestADeliveryThatIsLoggedMinutesLateIsReadOnce(t *testing.T) {
	began := time.Now()
	times := make(chan time.Time, 1)
	r := withLog(t, func() (logged []gh.Delivery) {
		now := <-times
		for _, minutes := range []int64{14, 5, 1, 0} {
			if now.Sub(began) > time.Duration(minutes)*time.Minute {
				logged = append(logged, missed(100+minutes, began))
			}
		}
		return logged
	})
	var read []string
	var last progress
	for at := began; at.Sub(began) < 20*time.Minute; at = at.Add(20 * time.Second) {
		times <- at
		now := progress{At: at}
		letters, err := r.redeliver(t.Context(), last, &now)
		if err != nil {
			t.Fatal(err)
		}
		for _, letter := range letters {
			read = append(read, letter.Once)
		}
		last = now
	}
	if want := []string{"100", "101", "105", "114"}; !slices.Equal(read, want) || len(last.Read) > 0 {
		t.Errorf("read %v and still remembers %v; want %v and nothing", read, last.Read, want)
	}
}

func TestASweepThatWasDatedAnHourAheadStopsNoOther(t *testing.T) {
	r := withLog(t, func() []gh.Delivery { return []gh.Delivery{missed(1, time.Now().Add(-30*time.Minute))} })
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	r.post(ctx, redeliveryMailbox, onTime)
	ahead, found := time.Now().Add(time.Hour), false
	err := r.Queue.Serve(ctx, 1, func(ctx context.Context, lease *queue.Lease) error {
		if lease.Mailbox != redeliveryMailbox {
			found = lease.Mailbox == webhooks.Mailbox(7, 1)
			stop()
			return nil
		}
		stored := queue.Change{Set: map[string][]byte{progressField: store.Encode(progress{At: ahead, Deep: ahead})}}
		return errors.Join(lease.Commit(ctx, stored), r.Serve(ctx, lease))
	})
	if err != nil || !found {
		t.Errorf("the missed command was not found (%v)", err)
	}
}

func TestWhatWasMissedGoesBeforeNewWebhooksAndTheReconcile(t *testing.T) {
	r := withLog(t, func() []gh.Delivery { return []gh.Delivery{missed(1, time.Now())} })
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	var starting sync.WaitGroup
	defer starting.Wait()
	defer stop()
	starting.Go(func() {
		r.CatchUp(ctx)
		_ = r.Queue.Post(ctx, queue.Message{To: "new", Body: []byte("webhook")})
	})
	var served []queue.Mailbox
	err := r.Queue.Serve(ctx, 1, func(ctx context.Context, lease *queue.Lease) error {
		if lease.Mailbox == labelsMailbox { // It has no place in the order.
			return lease.Commit(ctx, queue.Change{Ack: len(lease.Messages), Set: map[string][]byte{progressField: []byte("{}")}})
		}
		if served = append(served, lease.Mailbox); lease.Mailbox == redeliveryMailbox {
			return r.Serve(ctx, lease)
		} else if lease.Mailbox == "new" {
			defer stop()
		}
		return lease.Commit(ctx, queue.Change{Ack: len(lease.Messages)})
	})
	if want := []queue.Mailbox{redeliveryMailbox, webhooks.Mailbox(7, 1), reconcileMailbox, "new"}; err != nil || !slices.Equal(served, want) {
		t.Errorf("served %v, want %v (%v)", served, want, err)
	}
}
