package callstream

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"comstar/internal/platform/budget"
	"comstar/internal/protocol/rpc"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A rig joins a client to a handler that answers a number with as many bytes, and a negative one after as many seconds.
type rig struct {
	Client
	accepted                chan net.Conn
	dials, open, ran, ended atomic.Int32
	farEnd                  net.Conn
	account                 *budget.Account
}

func (r *rig) Accept() (net.Conn, error) {
	if conn, ok := <-r.accepted; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (r *rig) Close() error   { return nil }
func (r *rig) Addr() net.Addr { return &net.TCPAddr{} }

func (r *rig) answer(ctx context.Context, request []byte) []byte {
	r.ran.Add(1)
	size, _ := strconv.Atoi(strings.TrimSpace(string(request)))
	_, _ = budget.Work(ctx, size)
	select {
	case <-time.After(time.Duration(-size) * time.Second):
	case <-ctx.Done():
		r.ended.Add(1)
	}
	return bytes.Repeat([]byte("x"), max(size, 0))
}

func simulate(t *testing.T, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{accepted: make(chan net.Conn), account: budget.NewAccount(budget.Bridge)}
		var dialling sync.Mutex
		r.Dial = func() (net.Conn, error) {
			near, far := net.Pipe()
			dialling.Lock()
			r.farEnd = far
			dialling.Unlock()
			r.dials.Add(1)
			r.accepted <- far
			return near, nil
		}
		go func() {
			_ = http.Serve(r, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				r.open.Add(1)
				defer r.open.Add(-1)
				Handler{r.answer, r.account}.ServeHTTP(w, request)
			}))
		}()
		defer close(r.accepted)
		test(t, r)
		time.Sleep(idleLife)
		if synctest.Wait(); r.open.Load() != 0 || r.account.Held() != 0 {
			t.Errorf("%d streams and %d bytes are left", r.open.Load(), r.account.Held())
		}
	})
}

func (r *rig) call(ctx context.Context, size int) error {
	response, err := r.Exchange(ctx, []byte(strconv.Itoa(size)))
	if err == nil && len(response) != max(size, 0) {
		return errors.New("the answer has another call's size")
	}
	return err
}

func TestCallsInTurnShareAStream(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		for _, size := range []int{0, 1, maxJoined, maxJoined + 1, 1 << 20, -60, 2} {
			if err := r.call(t.Context(), size); err != nil {
				t.Errorf("%d: %v", size, err)
			}
			time.Sleep(idleLife - time.Millisecond)
		}
		if r.dials.Load() != 1 {
			t.Errorf("%d streams were opened", r.dials.Load())
		}
	})
}

func TestCallsAtOnceDoNotWaitAndFewStreamsAreKept(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		began := time.Now()
		var calls sync.WaitGroup
		for range maxIdle + 5 {
			calls.Go(func() {
				if err := r.call(t.Context(), -1); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		if synctest.Wait(); time.Since(began) != time.Second || r.open.Load() != maxIdle {
			t.Errorf("%d streams after %s", r.open.Load(), time.Since(began))
		}
	})
}

func TestGivingUpEndsTheToolAndItsAnswerReachesNobody(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := r.call(ctx, -60)
		if synctest.Wait(); !errors.Is(err, context.DeadlineExceeded) || rpc.Unsent(err) || r.ended.Load() != 1 {
			t.Errorf("%d tools ended: %v", r.ended.Load(), err)
		}
		if err := r.call(ctx, 1); !rpc.Unsent(err) || r.ran.Load() != 1 {
			t.Errorf("after the deadline, %d tools have run: %v", r.ran.Load(), err)
		}
		if err := r.call(t.Context(), 7); err != nil {
			t.Error(err)
		}
	})
}

func TestALostStreamIsUnsentOnlyIfNothingLeft(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		for _, midCall := range []bool{false, true} {
			if err := r.call(t.Context(), 1); err != nil {
				t.Fatal(err)
			}
			stream, before := r.farEnd, r.ran.Load()
			if midCall {
				time.AfterFunc(time.Second, func() { _ = stream.Close() })
			} else {
				_ = stream.Close()
			}
			err := r.call(t.Context(), -60)
			if ran := r.ran.Load() - before; err == nil || rpc.Unsent(err) == midCall || (ran == 1) != midCall {
				t.Errorf("lost in mid-call %t: ran %d times, and then %#v", midCall, ran, err)
			}
		}
	})
}

func TestAStreamThatDoesNotOpenKeepsTheDeadline(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		dial, began := r.Dial, time.Now()
		r.Dial = func() (net.Conn, error) {
			time.Sleep(2 * time.Second)
			return dial()
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := r.call(ctx, 1); !rpc.Unsent(err) || time.Since(began) != time.Second {
			t.Errorf("after %s: %v", time.Since(began), err)
		}
		time.Sleep(2 * time.Second)
	})
}

func TestMessagesAtAndOverTheirSizes(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		for over := range 2 {
			if _, err := r.Exchange(t.Context(), bytes.Repeat([]byte(" "), MaxRequest+over)); (err != nil) != (over == 1) {
				t.Errorf("a request %d over: %v", over, err)
			}
		}
		for size, want := range map[int]error{rpc.MaxResult: nil, rpc.MaxResult + 1: rpc.ErrTooLarge} {
			if err := r.call(t.Context(), size); !errors.Is(err, want) {
				t.Errorf("a response of %d bytes: %v", size, err)
			}
		}
	})
}

func TestAResponseIsChargedToItsCaller(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		account := budget.NewAccount(budget.Limits{Total: 1 << 20, Patience: time.Second})
		ctx, end := budget.Open(t.Context(), account)
		defer end()
		for _, want := range []error{nil, rpc.ErrNoRoom} {
			if err := r.call(ctx, 1<<20); !errors.Is(err, want) || account.Held() != 1<<20 {
				t.Errorf("%d bytes are held: %v", account.Held(), err)
			}
		}
	})
}

func FuzzReadRequests(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x02{}\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		requests := make(chan []byte, 8)
		readRequests(bytes.NewReader(data), requests)
		close(requests)
		var again bytes.Buffer
		for request := range requests {
			_, _ = writeFrame(&again, request)
		}
		if !bytes.HasPrefix(data, again.Bytes()) {
			t.Errorf("%q was read as %q", data, &again)
		}
	})
}
