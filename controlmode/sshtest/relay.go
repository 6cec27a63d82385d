package sshtest

import (
	"context"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// SetDelay delays what is sent from now on by d in each direction, so a round
// trip takes twice d.
func (s *Server) SetDelay(d time.Duration) { s.relay.change(func(r *relay) { r.delay = d }) }

// Cut closes every connection, and each new one until Restore.
func (s *Server) Cut() { s.relay.change(func(r *relay) { r.cut() }) }

// Blackhole lets nothing through until Restore, and closes nothing.
func (s *Server) Blackhole() {
	s.relay.change(func(r *relay) {
		if r.held == nil {
			r.held = make(chan struct{})
		}
	})
}

// Restore undoes Cut and Blackhole. What a blackhole held back then arrives.
func (s *Server) Restore() {
	s.relay.change(func(r *relay) {
		if r.up.Err() != nil {
			r.up, r.cut = context.WithCancel(context.Background())
		}
		if r.held != nil {
			close(r.held)
			r.held = nil
		}
	})
}

// Strand lets nothing more through the connections that are open, ever, and
// closes only their clients' ends. sshd goes on believing in them, as when a
// client has moved to another network.
func (s *Server) Strand() {
	s.relay.change(func(r *relay) {
		r.strand()
		r.attended, r.strand = context.WithCancel(context.Background())
	})
}

// Connections counts the connections accepted so far.
func (s *Server) Connections() (n int) {
	s.relay.change(func(r *relay) { n = r.accepted })
	return n
}

// Turns counts the round trips so far that had to follow one another. Requests
// that are under way together count once. It needs a delay to tell them apart.
func (s *Server) Turns() (n int) {
	s.relay.change(func(r *relay) { n = r.turns })
	return n
}

type relay struct {
	listener net.Listener
	sshd     []string
	tasks    sync.WaitGroup

	mu       sync.Mutex
	up       context.Context // ends when the link is cut
	cut      context.CancelFunc
	attended context.Context // ends when the open connections are stranded
	strand   context.CancelFunc
	held     chan struct{} // not nil in a blackhole
	delay    time.Duration
	accepted int
	asked    int // the highest turn that has reached a server
	turns    int // and that has come back to a client
}

func newRelay(listener net.Listener, sshd []string) *relay {
	r := &relay{listener: listener, sshd: sshd}
	r.up, r.cut = context.WithCancel(context.Background())
	r.attended, r.strand = context.WithCancel(context.Background())
	r.tasks.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			r.tasks.Go(func() { r.serve(client) })
		}
	})
	return r
}

func (r *relay) change(apply func(*relay)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	apply(r)
}

func (r *relay) close() {
	_ = r.listener.Close()
	r.change(func(r *relay) { r.cut() })
	r.tasks.Wait()
}

func (r *relay) serve(client net.Conn) {
	defer func() { _ = client.Close() }()
	r.mu.Lock()
	r.accepted++
	up, attended := r.up, r.attended
	r.mu.Unlock()
	serving, stop := context.WithCancel(up)
	defer stop()
	ctx, hangUp := context.WithCancel(serving)
	defer hangUp()
	defer context.AfterFunc(attended, hangUp)()

	server, sshd, err := r.startSSHD(serving)
	if err != nil {
		return
	}
	r.tasks.Go(func() { r.forward(ctx, client, server, true); hangUp() })
	r.tasks.Go(func() { r.forward(ctx, server, client, false); hangUp() })
	<-ctx.Done()
	_ = client.Close()
	if attended.Err() != nil {
		<-up.Done()
	}
	stop()
	_ = server.Close()
	_ = sshd.Wait()
}

func (r *relay) startSSHD(ctx context.Context) (net.Conn, *exec.Cmd, error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "relay"), os.NewFile(uintptr(pair[1]), "sshd")
	defer func() { _, _ = ours.Close(), theirs.Close() }()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, nil, err
	}
	cmd := exec.CommandContext(ctx, r.sshd[0], r.sshd[1:]...)
	cmd.Stdin, cmd.Stdout = theirs, theirs
	// sshd gets the time to notice the hang-up by itself, as it would on a network.
	cmd.Cancel, cmd.WaitDelay = nil, 2*time.Second
	if err := cmd.Start(); err != nil {
		_ = conn.Close()
		return nil, nil, err
	}
	return conn, cmd, nil
}

// packet is what one read returned; nil data is the end of the stream.
type packet struct {
	data []byte
	due  time.Time
	turn int
}

// forward keeps reading while earlier packets wait, so delays do not add up.
func (r *relay) forward(ctx context.Context, from, to net.Conn, fromClient bool) {
	packets := make(chan packet, 1024)
	r.tasks.Go(func() { r.receive(ctx, from, packets, fromClient) })
	for {
		select {
		case <-ctx.Done():
			return
		case p := <-packets:
			if !r.await(ctx, p.due) || p.data == nil {
				return
			}
			r.change(func(r *relay) {
				if fromClient {
					r.asked = max(r.asked, p.turn)
				} else {
					r.turns = max(r.turns, p.turn)
				}
			})
			if _, err := to.Write(p.data); err != nil {
				return
			}
		}
	}
}

func (r *relay) receive(ctx context.Context, from net.Conn, packets chan<- packet, fromClient bool) {
	buffer := make([]byte, 32<<10)
	for {
		n, _ := from.Read(buffer)
		p := packet{data: append([]byte(nil), buffer[:n]...)}
		r.change(func(r *relay) {
			if p.due, p.turn = time.Now().Add(r.delay), r.asked; fromClient {
				p.turn = r.turns + 1
			}
		})
		select {
		case packets <- p:
		case <-ctx.Done():
			return
		}
		if n == 0 {
			return
		}
	}
}

// await waits until due, then for the end of a blackhole.
func (r *relay) await(ctx context.Context, due time.Time) bool {
	select {
	case <-time.After(time.Until(due)):
	case <-ctx.Done():
	}
	r.mu.Lock()
	held := r.held
	r.mu.Unlock()
	if held != nil {
		select {
		case <-held:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
