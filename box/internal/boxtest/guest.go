//go:build linux

package boxtest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"

	"box/box/internal/engine"
	"box/box/internal/guest"
	"box/box/internal/paths"
)

// A fakeGuest speaks the protocol of package guest, and hands each command to [Engine.Guest].
// The real guest signals every process, so it can't run in a test.
type fakeGuest struct {
	engine    *Engine
	spec      engine.Spec
	config    guest.Config
	proxyPort uint16
	serving   sync.WaitGroup
}

// serve returns when ctx is done and all commands have ended.
func (g *fakeGuest) serve(ctx context.Context, l net.Listener) error {
	seed := g.config.HostKey
	seed[0] = seed[0]&0x3f | 0x40 // as package guest does
	private, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), seed[:])
	if err != nil {
		return err
	}
	signer, err := ssh.NewSignerFromKey(private)
	if err != nil {
		return err
	}
	config := &ssh.ServerConfig{NoClientAuth: true}
	config.AddHostKey(signer)
	defer g.serving.Wait()
	defer context.AfterFunc(ctx, func() { _ = l.Close() })()
	for {
		conn, err := l.Accept()
		if err != nil {
			return err
		}
		g.serving.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			if _, channels, requests, err := ssh.NewServerConn(conn, config); err == nil {
				go g.answer(requests)
				for offer := range channels {
					g.serving.Go(func() { g.accept(offer) })
				}
			}
		})
	}
}

func (g *fakeGuest) answer(requests <-chan *ssh.Request) {
	for request := range requests {
		var answer []byte
		switch request.Type {
		case "hello@box":
			answer = ssh.Marshal(g.engine.enforcement())
		case "leave@box":
			answer = ssh.Marshal(struct{ Quiet bool }{true})
		}
		_ = request.Reply(true, answer)
	}
}

func (g *fakeGuest) accept(offer ssh.NewChannel) {
	if offer.ChannelType() == "direct-tcpip" {
		g.forward(offer)
	} else if offer.ChannelType() == "failures@box" {
		_ = offer.Reject(ssh.UnknownChannelType, "")
	} else if channel, requests, err := offer.Accept(); err == nil {
		g.session(channel, requests)
	}
}

// forward connects to a port of this machine's loopback, where a test can listen in the box's place.
func (g *fakeGuest) forward(offer ssh.NewChannel) {
	var to struct {
		Host string
		Port uint32
		Rest []byte `ssh:"rest"`
	}
	if _ = ssh.Unmarshal(offer.ExtraData(), &to); to.Port == paths.ProxyPort {
		to.Port = uint32(g.proxyPort)
	}
	conn, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(to.Port)})
	if err != nil {
		_ = offer.Reject(ssh.ConnectionFailed, "")
		return
	}
	defer conn.Close()
	if channel, requests, err := offer.Accept(); err == nil {
		go ssh.DiscardRequests(requests)
		go func() {
			_, _ = io.Copy(conn, channel)
			_ = conn.CloseWrite()
		}()
		_, _ = io.Copy(channel, conn)
		_ = channel.Close()
	}
}

func (g *fakeGuest) session(channel ssh.Channel, requests <-chan *ssh.Request) {
	signals := make(chan syscall.Signal, 16)
	p := &Process{Spec: g.spec, Stdin: channel, Stdout: channel, Stderr: channel.Stderr(), Signals: signals, Proxy: fmt.Sprint("127.0.0.1:", g.proxyPort)}
	var args string
	for request := range requests {
		var variable struct{ Name, Value string }
		var signal struct{ Name string }
		var start struct {
			Dir   string
			Merge bool
			Rest  []byte `ssh:"rest"`
		}
		switch decode := func(into any) bool { return ssh.Unmarshal(request.Payload, into) == nil }; {
		case request.Type == "args@box":
			args += string(request.Payload)
		case request.Type == "env" && decode(&variable):
			p.Env = append(p.Env, variable.Name+"="+variable.Value)
		case request.Type == "pty-req", request.Type == "share@box":
			p.Terminal = true
		case request.Type == "signal" && decode(&signal) && len(signals) < cap(signals)-1:
			signals <- unix.SignalNum("SIG" + signal.Name)
		case request.Type == "start@box" && decode(&start):
			if p.Dir = start.Dir; start.Merge {
				p.Stderr = p.Stdout
			}
			if args != "" {
				p.Args = strings.Split(strings.TrimSuffix(args, "\x00"), "\x00")
			}
			g.serving.Go(func() { sendExit(channel, g.engine.Guest(p)) })
		}
		_ = request.Reply(request.Type != "pipes@box", nil) // the streams stay on the channel
	}
	signals <- syscall.SIGKILL
}

func sendExit(channel ssh.Channel, exit guest.Exit) {
	usage := struct{ Milliseconds, Bytes uint64 }{uint64(max(exit.Usage.CPU.Milliseconds(), 0)), uint64(max(exit.Usage.PeakMemory, 0))}
	_, _ = channel.SendRequest("usage@box", false, ssh.Marshal(usage))
	_, _ = channel.SendRequest("cause@box", false, []byte(exit.Cause))
	_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(exit.Status & 0xff)}))
	_ = channel.Close()
}
