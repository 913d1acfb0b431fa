//go:build slow

package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"sluice/queue/queuetest"
	"sluice/rig"
	"sluice/rig/expect"
	"sluice/rig/manual"
)

// kubernetes is a real API server and its controllers, on loopback. It has no node, so pods are made but never start.
type kubernetes struct {
	t   *testing.T
	dir string
	env []string // all that its programs get, so that none finds a real cluster
}

func startKubernetes(t *testing.T) *kubernetes {
	k, ports := &kubernetes{t: t, dir: t.TempDir()}, queuetest.Ports(t, 3)
	k.env = []string{"HOME=" + k.dir, "KUBECONFIG=" + filepath.Join(k.dir, "kubeconfig"), "PATH=" + manual.Path(".tools/kubernetes/bin") + ":/usr/bin:/bin"}
	expect.NoError(t, os.Symlink(manual.Path("deploy"), filepath.Join(k.dir, "deploy")))
	key, token := expect.Must[*rsa.PrivateKey](t)(rsa.GenerateKey(rand.Reader, 2048)), rand.Text()
	k.write("accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	k.write("tokens.csv", token+",admin,admin,system:masters\n")
	k.write("kubeconfig", fmt.Sprintf(`
clusters: [{name: test, cluster: {server: "https://127.0.0.1:%s", certificate-authority: certs/apiserver.crt}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test, namespace: sluice}}]
current-context: test`, ports[0], token))

	store, peer := "http://127.0.0.1:"+ports[1], "http://127.0.0.1:"+ports[2]
	k.serve("etcd", "--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	k.serve("kube-apiserver", "--etcd-servers="+store, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+ports[0],
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=192.0.2.0/24", "--cert-dir=certs", "--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
		"--service-account-issuer=test", "--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key")
	k.await("kubectl get --raw /readyz", "ok")
	k.serve("kube-controller-manager", "--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false", "--controllers=deployment,replicaset,disruption")
	return k
}

func (k *kubernetes) write(name, text string) {
	expect.NoError(k.t, os.WriteFile(filepath.Join(k.dir, name), []byte(text), 0o600))
}

// serve runs a program until the test ends.
func (k *kubernetes) serve(program string, args ...string) {
	var log strings.Builder
	cmd := exec.CommandContext(k.t.Context(), manual.Path(".tools/kubernetes/bin/"+program), args...)
	cmd.Dir, cmd.Env, cmd.Stderr = k.dir, k.env, &log
	if err := cmd.Start(); err != nil {
		k.t.Fatalf("%v: run make test-slow", err)
	}
	k.t.Cleanup(func() {
		if _ = cmd.Wait(); k.t.Failed() {
			k.t.Logf("the end of the log of %s:\n%s", program, log.String()[max(0, log.Len()-1000):])
		}
	})
}

// run runs a script that must succeed.
func (k *kubernetes) run(script string, env ...string) string {
	k.t.Helper()
	return rig.Shell(k.t, k.dir, append(env, k.env...), script)
}

// refusal returns the output of a command that must fail.
func (k *kubernetes) refusal(command string) string {
	k.t.Helper()
	return k.run("if " + command + "; then exit 1; fi")
}

// await repeats a command until it succeeds with just that output.
func (k *kubernetes) await(command, output string) {
	k.t.Helper()
	rig.Eventually(k.t, command+" to print "+output, func() bool { return strings.TrimSpace(k.run(command+" || echo failed")) == output })
}

func (k *kubernetes) get(what string) gjson.Result {
	k.t.Helper()
	return gjson.Parse(k.run("kubectl get -o json " + what))
}
