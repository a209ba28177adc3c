package linktest

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"comstar/internal/dev/must"
)

func TestProxyForwardsAndCuts(t *testing.T) {
	target := must.Get(net.Listen("tcp", "127.0.0.1:0"))
	defer target.Close()
	proxy := must.Get(Listen(target.Addr().String()))
	defer proxy.Close()
	for range 2 {
		near := must.Get(net.Dial("tcp", proxy.Addr()))
		far := must.Get(target.Accept())
		must.Get(near.Write([]byte("hello")))
		must.Get(io.ReadFull(far, make([]byte, 5)))
		proxy.Cut()
		for _, conn := range []net.Conn{near, far} {
			_ = conn.SetDeadline(time.Now().Add(10 * time.Second))
			if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
				t.Errorf("read after a cut: %v", err)
			}
			_ = conn.Close()
		}
	}
}

func TestShapeIsSharedAndStallHidesAClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := NewMemory()
		defer network.Close()
		network.Shape(1_000_000, 20*time.Millisecond)
		listener, began := network.Listen(), time.Now()
		var near, far [2]net.Conn
		for i := range 2 {
			near[i], far[i] = must.Get(network.Dial(t.Context(), "", "")), must.Get(listener.Accept())
			must.Get(near[i].Write(make([]byte, 125_000)))
		}
		for _, conn := range far {
			must.Get(io.ReadFull(conn, make([]byte, 125_000)))
		}
		if took := time.Since(began); took != 2020*time.Millisecond {
			t.Errorf("two megabits took %s", took)
		}
		network.Stall()
		_ = near[1].Close()
		_ = far[1].SetDeadline(time.Now().Add(time.Hour))
		if _, err := far[1].Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("read in a stall: %v", err)
		}
		_ = far[1].SetDeadline(time.Time{})
		network.Resume()
		if _, err := far[1].Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			t.Errorf("read after it: %v", err)
		}
	})
}
