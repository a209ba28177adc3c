package budget

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const mib = 1 << 20

// holding opens a claim that holds a result of this size.
func holding(t *testing.T, account *Account, size int) (end func()) {
	t.Helper()
	ctx, end := Open(t.Context(), account)
	if _, err := Result(ctx, size); err != nil {
		t.Fatal(err)
	}
	return end
}

func TestAResultWaitsWhileOthersAreRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		account := NewAccount(Token)
		for i := range 3 {
			time.AfterFunc(time.Duration(i+1)*(Token.Patience-time.Second), holding(t, account, Token.Total/3))
		}
		holding(t, account, Token.Total)()
		if held := account.Held(); held != 0 {
			t.Errorf("%d bytes are still held", held)
		}
	})
}

func TestAStalledAccountRefusesAtOnceAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		account := NewAccount(Token)
		read := holding(t, account, Token.Total)
		ctx, end := Open(t.Context(), account)
		defer end()
		for _, want := range []time.Duration{Token.Patience, 0} {
			began := time.Now()
			if _, err := Result(ctx, mib); !errors.Is(err, ErrFull) || time.Since(began) != want {
				t.Errorf("%v after %s, want a refusal after %s", err, time.Since(began), want)
			}
		}
		_, resultErr := Result(ctx, freeResult)
		if err := errors.Join(resultErr, Request(ctx, freeRequest)); err != nil {
			t.Errorf("a small call: %v", err)
		}
		read()
		time.AfterFunc(time.Second, holding(t, account, Token.Total))
		holding(t, account, mib)()
	})
}

func TestResultsOfUnknownLengthNeverWaitForEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		account, part := NewAccount(Token), make([]byte, mib)
		var reading sync.WaitGroup
		for range 8 {
			reading.Go(func() {
				ctx, end := Open(t.Context(), account)
				defer end()
				buffer := NewBuffer(ctx, 16*mib)
				for range 5 {
					time.Sleep(time.Millisecond)
					if _, err := buffer.Write(part); err != nil || account.Held() > Token.Total {
						t.Errorf("%v, with %d bytes held", err, account.Held())
					}
				}
				buffer.Take()
			})
		}
		reading.Wait()
	})
}

func TestAMovedResultIsChargedOnce(t *testing.T) {
	server, token := NewAccount(Servers), NewAccount(Token)
	for _, to := range []*Account{server, token} {
		reader, endReader := Open(context.Background(), server)
		request, endRequest := Open(context.Background(), to)
		hold, _ := Result(reader, 16*mib)
		err := hold.MoveTo(request)
		endReader()
		if err != nil || to.Held() != 16*mib || server.Held()+token.Held() != 16*mib {
			t.Errorf("%v; the server holds %d, and the token %d", err, server.Held(), token.Held())
		}
		endRequest()
	}
}

func TestEveryAccountFitsTheLargestMessages(t *testing.T) {
	for _, limits := range []Limits{Token, Bridge, Servers} {
		if limits.Total-limits.Unfinished < 16*mib || (limits != Servers && limits.Unfinished < MaxWeight) {
			t.Errorf("%+v", limits)
		}
	}
}
