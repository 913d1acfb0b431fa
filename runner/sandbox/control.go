package sandbox

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"syscall"
)

// controlFD is the supervisor's end of a pair of Unix sockets. Sluice sends a request over it. The supervisor
// answers with two handles, and at last with an outcome. The command's three streams have the descriptors
// after this one.
const (
	controlFD = iota + 3
	stdinFD
	stdoutFD
	stderrFD
)

type request struct {
	Args, Env []string
	Dir       string
	Isolated  bool
	UID       int
	Memory    int64
	Processes int
	Shell     string
	Daemons   []Daemon
}

type outcome struct {
	Exit     ExitError
	NotFound string // why the program could not be executed
	Down     *DaemonError
}

func (o outcome) err(program string) error {
	switch {
	case o.Down != nil:
		return o.Down
	case o.NotFound != "":
		return notFoundError(program + ": " + o.NotFound)
	case o.Exit.Code != 0:
		return &o.Exit
	}
	return nil
}

// addControl makes the pair of sockets and returns Sluice's end.
func (f *extraFiles) addControl() (*net.UnixConn, error) {
	syscall.ForkLock.RLock() // No other child may inherit the sockets.
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	f.add(os.NewFile(uintptr(pair[1]), "control"))
	return controlConn(pair[0])
}

// controlConn takes over the descriptor of one of the pair.
func controlConn(fd int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(fd), "control")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, errors.New("the control descriptor is not a Unix socket")
	}
	return unixConn, nil
}

// sendHandles listens in this process's network and hands the socket to
// Sluice, which then accepts the task's connections with no relay between them.
// With it goes this process's /proc, where Sluice finds the task's open files.
func sendHandles(control *net.UnixConn) error {
	proc, err := os.Open("/proc")
	if err != nil {
		return err
	}
	defer proc.Close()
	listener, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(netip.MustParseAddrPort(insideAddress)))
	if err != nil {
		return err
	}
	defer listener.Close()
	raw, err := listener.SyscallConn()
	if err != nil {
		return err
	}
	var sendErr error
	err = raw.Control(func(fd uintptr) {
		_, _, sendErr = control.WriteMsgUnix([]byte{0}, syscall.UnixRights(int(fd), int(proc.Fd())), nil)
	})
	return errors.Join(err, sendErr)
}

func receiveHandles(control *net.UnixConn) (listener net.Listener, proc *os.File, err error) {
	rights := make([]byte, syscall.CmsgSpace(2*4))
	_, n, _, _, err := control.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return nil, nil, err
	}
	messages, err := syscall.ParseSocketControlMessage(rights[:n])
	if err != nil || len(messages) != 1 {
		return nil, nil, errors.New("the supervisor sent no listener")
	}
	fds, err := syscall.ParseUnixRights(&messages[0])
	if err != nil || len(fds) != 2 {
		return nil, nil, errors.New("the supervisor's listener did not arrive")
	}
	socket, proc := os.NewFile(uintptr(fds[0]), "listener"), os.NewFile(uintptr(fds[1]), "proc")
	defer socket.Close()
	if listener, err = net.FileListener(socket); err != nil {
		return nil, nil, errors.Join(err, proc.Close())
	}
	return listener, proc, nil
}
