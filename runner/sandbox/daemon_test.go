package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"
)

// serveScript is a server that drops a file where it stands. It answers with the number of its process.
const serveScript = `require("fs").writeFileSync("dump", ""); console.log("serving")
require("http").createServer((_, reply) => reply.end("" + process.pid)).listen(process.argv[2], process.argv[3])`

func freePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestDaemonsAreReadyInOrderAndLeaveNoFile(t *testing.T) {
	bothModes(t, func(t *testing.T, opts Options) {
		work, port := t.TempDir(), freePort(t)
		write(t, work+"/tools/serve.js", serveScript, 0o644)
		sb := open(t, opts, Spec{Workspace: work, Variables: map[string]string{"PORT": fmt.Sprint(port)}, Daemons: []Daemon{
			{Name: "web", Run: "node tools/serve.js $PORT 127.0.0.1 &", Port: port, Timeout: time.Minute},
			{Name: "seed", Run: "test ! -L $SLUICE_WORKSPACE/tools; test -d $SLUICE_WORKSPACE/tools; curl -fsS 127.0.0.1:$PORT > pid; sleep 0.2; mv pid ready; sleep 600", Ready: "cp ready ~/seeded", Timeout: time.Minute},
		}})
		equal(t, sh(t, sb, `test "$(cat ~/seeded)" = "$(curl -fsS 127.0.0.1:$PORT)"; cat $SLUICE_SERVICES/web.log; ls`), "serving\ntools")

		// The port is free again for the next command, whose failure comes with the news of a daemon's death.
		out, err := output(t.Context(), sb, shell(`kill -9 $(cat ~/seeded); while curl -s 127.0.0.1:$PORT; do :; done; exit 3`)...)
		mentions(t, err, "exit status 3")
		mentions(t, errors.New(out), "`web` no longer answers", "serving")
	})
}

func TestADaemonThatIsNotReadyKeepsTheCommandFromStarting(t *testing.T) {
	for want, d := range map[string]Daemon{
		"ended before it was ready, with exit status 4": {Run: "seq 100000; echo No disk; exit 4", Port: 5432, Timeout: time.Minute},
		"did not open port 5432 within its `timeout`":   {Run: "sleep 600", Port: 5432, Timeout: time.Millisecond},
		"did not pass its `ready` command":              {Run: "sleep 600", Ready: "false", Timeout: time.Millisecond},
		"which is in use":                               {Run: "true", Port: 61000, Timeout: time.Minute},
	} {
		d.Name = "db"
		work := t.TempDir()
		_, err := output(t.Context(), open(t, Options{}, Spec{Workspace: work, Daemons: []Daemon{d}}), "touch", "ran")
		mentions(t, err, "the service `db`", want)
		if down, _ := errors.AsType[*DaemonError](err); down != nil && strings.HasPrefix(d.Run, "seq") {
			equal(t, strings.HasSuffix(down.Log, "\n100000\nNo disk\n") && len(down.Log) <= logTail && strings.Index(down.Log, "\n") == 5, true)
		}
		_, err = os.Stat(work + "/ran")
		equal(t, errors.Is(err, os.ErrNotExist), true)
	}
}

func TestAProjectsVariablesLeaveTheWayOutAlone(t *testing.T) {
	sb := open(t, Options{}, Spec{
		Variables: map[string]string{"LANG": "C", "HOME": "/", "HTTPS_PROXY": "none", "JAVA_TOOL_OPTIONS": "-Xss2m", "PATH": "/usr/bin:/bin"},
		Path:      []string{"node_modules/.bin", "~/bin", "/opt/bin"},
	})
	equal(t, sh(t, sb, `echo $LANG $HOME $HTTPS_PROXY $PATH ${JAVA_TOOL_OPTIONS%%=*}`),
		"C /task/home http://127.0.0.1:61000 /opt/bin:/task/home/bin:/task/work/node_modules/.bin:/usr/bin:/bin -Xss2m -Dhttp.proxyHost")
	equal(t, sh(t, open(t, Options{}, Spec{}), `touch /var/run/a; echo /run/* ${PATH%%:*} ${SHELL##*/}; grep -c "^agent:.*:$SHELL$" /etc/passwd`),
		"/run/a /task/home/.local/bin bash\n1")
}
