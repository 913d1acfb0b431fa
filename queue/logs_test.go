package queue_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"sluice/queue"
	"sluice/queue/queuetest"
)

func TestHeadTailSplitsNoCharacter(t *testing.T) {
	t.Parallel()
	h := queue.NewHeadTail(4, 6)
	_, _ = io.WriteString(h, "ab€ middle 😀end")
	equal(t, h.String(), "ab\n[… 15 bytes left out …]\nend")
}

func TestHeadTailKeepsBothEndsHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		head, tail := random.IntN(20), random.IntN(20)
		h, all := queue.NewHeadTail(head, tail), ""
		for range random.IntN(12) {
			piece := strconv.FormatUint(random.Uint64(), 3)[:random.IntN(25)]
			_, _ = io.WriteString(h, piece)
			all += piece
		}
		want := all
		if gap := len(all) - head - tail; gap > 0 {
			want = strings.TrimPrefix(fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", all[:head], gap, all[len(all)-tail:]), "\n")
		}
		equal(t, h.String(), want)
	}
}

func write(t *testing.T, w io.Writer, text string) {
	t.Helper()
	_, err := io.WriteString(w, text)
	must(t, err)
}

func readLog(t *testing.T, logs *queue.Logs, name string) string {
	t.Helper()
	var text strings.Builder
	must(t, logs.Read(t.Context(), name, &text))
	return text.String()
}

func tailLog(t *testing.T, logs *queue.Logs, name string, size int) string {
	t.Helper()
	tail, err := logs.Tail(t.Context(), name, size)
	must(t, err)
	return string(tail)
}

func TestALogIsReadableLiveAndAfterItsWriterDied(t *testing.T) {
	t.Parallel()
	server, blobs := queuetest.Start(t), queuetest.Blobs(t)
	dying, direct := open(t, server.URL, endless), server.Client()
	logs := queue.NewLogs(open(t, server.URL, endless), blobs)
	equal(t, readLog(t, logs, "a/b"), "")

	first := queue.NewLogs(dying, blobs).Append(t.Context(), "a/b")
	for _, want := range []string{"é", "éé"} {
		write(t, first, "é")
		eventually(t, "the log shows "+want, func() bool { return readLog(t, logs, "a/b") == want })
	}
	must(t, dying.Close())
	equal(t, tailLog(t, logs, "a/b", 3), "é")

	// Once the dead writer has been silent for long, the next to close moves its segment too.
	must(t, direct.ZAdd(t.Context(), "sluice:2:live", redis.Z{Member: "a/b/1"}).Err())
	second := logs.Append(t.Context(), "a/b")
	write(t, second, "two")
	must(t, second.Close())
	must(t, second.Close())
	_, err := second.Write(nil)
	refused(t, err, "closed")
	equal(t, keys(t, server), []string{"logs:a/"})
	equal(t, readLog(t, logs, "a/b"), "éétwo")
	equal(t, tailLog(t, logs, "a/b", 6), "étwo")
}

func TestAHugeLogKeepsItsEnds(t *testing.T) {
	t.Parallel()
	const mib, keeps = 1 << 20, 10 << 20
	server := queuetest.Start(t)
	logs := queue.NewLogs(open(t, server.URL, endless), queuetest.Blobs(t))
	short := logs.Append(t.Context(), "log")
	write(t, short, "start")
	must(t, short.Close())

	huge, block := logs.Append(t.Context(), "log"), bytes.Repeat([]byte("x"), mib)
	for range 200 {
		_, err := huge.Write(block)
		must(t, err)
	}
	write(t, huge, "end")
	eventually(t, "the end shows", func() bool { return tailLog(t, logs, "log", 5) == "xxend" })
	received, err := strconv.Atoi(server.Client().InfoMap(t.Context()).Item("Stats", "total_net_input_bytes"))
	must(t, err)
	if received > 2*keeps {
		t.Errorf("Redis received %d bytes", received)
	}
	must(t, huge.Close())

	gap := fmt.Sprintf("\n[… %d bytes left out …]\n", 180*mib+len("start")+len("end"))
	if got := readLog(t, logs, "log"); got != "start"+strings.Repeat("x", keeps-5)+gap+strings.Repeat("x", keeps-3)+"end" {
		t.Errorf("got %d bytes: %q without the filling", len(got), strings.ReplaceAll(got, "x", ""))
	}
	equal(t, tailLog(t, logs, "log", 5), "xxend")
	equal(t, len(tailLog(t, logs, "log", mib)), mib)
}

func TestDeletedLogsLeaveNothing(t *testing.T) {
	t.Parallel()
	server, blobs := queuetest.Start(t), queuetest.Blobs(t)
	logs, dying := queue.NewLogs(open(t, server.URL, endless), blobs), open(t, server.URL, endless)
	for _, name := range []string{"1/2/t2", "1/2/t1", "1/23/t1"} {
		w := logs.Append(t.Context(), name)
		write(t, w, "closed")
		must(t, w.Close())
	}
	write(t, queue.NewLogs(dying, blobs).Append(t.Context(), "1/2/t1"), " live")
	eventually(t, "the live part shows", func() bool { return readLog(t, logs, "1/2/t1") == "closed live" })
	must(t, dying.Close())

	refused(t, logs.Delete(t.Context(), ""), "not a blob's name")
	must(t, logs.Delete(t.Context(), "1/2/"))
	equal(t, keys(t, server), []string{"logs:1/23/"})
	equal(t, []string{readBlob(t, blobs, "logs/1/2/t2/1"), readBlob(t, blobs, "logs/1/2/t1/1")}, []string{"missing", "missing"})
	equal(t, []string{readLog(t, logs, "1/2/t1"), readLog(t, logs, "1/23/t1")}, []string{"", "closed"})
	must(t, logs.Delete(t.Context(), "1/23/"))
	equal(t, keys(t, server), []string{})
}
