package console

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// LinkLife is how long an unused login link lasts.
	LinkLife    = 10 * time.Minute
	sessionLife = 7 * 24 * time.Hour
	// maxPasses bounds the unused links, and the sessions. One more ends the oldest.
	maxPasses = 64
	maxForm   = 2 << 20
	// keptSubmissions is how many of a session's forms are remembered, to detect one sent twice.
	keptSubmissions = 256
)

// A pass is an unused link, or a session.
type pass struct {
	hash        [sha256.Size]byte
	expires     time.Time
	secure      bool                // its link is https, though a proxy may end the TLS
	csrf        string              // a session's token for its forms
	submissions [][sha256.Size]byte // hashes of a session's latest forms
	streams     *atomic.Int32       // how many pages a session follows
}

type passes []*pass

func (ps *passes) issue(p pass, life time.Duration) (secret string) {
	secret = strings.ToLower(rand.Text())
	p.hash, p.expires = sha256.Sum256([]byte(secret)), time.Now().Add(life)
	*ps = append((*ps)[max(0, len(*ps)+1-maxPasses):], &p)
	return secret
}

func (ps *passes) find(secret string) *pass {
	hash := sha256.Sum256([]byte(secret))
	for _, p := range *ps {
		if p.hash == hash && time.Now().Before(p.expires) {
			return p
		}
	}
	return nil
}

func (ps *passes) end(p *pass) {
	*ps = slices.DeleteFunc(*ps, func(other *pass) bool { return other == p })
}

type logins struct {
	mu              sync.Mutex
	links, sessions passes
}

// Link returns a URL below base that logs one browser in, once.
func (c *Console) Link(base string) string {
	c.logins.mu.Lock()
	defer c.logins.mu.Unlock()
	return base + Path + "login?code=" + c.logins.links.issue(pass{secure: strings.HasPrefix(base, "https:")}, LinkLife)
}

// LogOutAll ends every session and unused link.
func (c *Console) LogOutAll() {
	c.logins.mu.Lock()
	defer c.logins.mu.Unlock()
	c.logins.links, c.logins.sessions = nil, nil
	c.Changed() // which ends their streams
}

// redeem swaps a link's code for a session's secret, which is empty if the code is no good.
// A browser that holds a session's secret keeps that session, so that its other tabs go on working.
func (l *logins) redeem(code, held string) (secret string, secure bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	link := l.links.find(code)
	if link == nil {
		return "", false
	}
	l.links.end(link)
	if session := l.sessions.find(held); session != nil {
		session.expires = time.Now().Add(sessionLife)
		return held, link.secure
	}
	return l.sessions.issue(pass{csrf: rand.Text(), streams: new(atomic.Int32)}, sessionLife), link.secure
}

// firstSubmission is false for a request that the browser has sent again by itself, as on a reload or a broken connection.
// The field "sending" is new with each page, or with each press where the script runs.
func (l *logins) firstSubmission(session *pass, r *http.Request) bool {
	id := sha256.Sum256([]byte(r.URL.Path + "?" + r.PostForm.Encode()))
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.Contains(session.submissions, id) {
		return false
	}
	session.submissions = append(session.submissions[max(0, len(session.submissions)+1-keptSubmissions):], id)
	return true
}

func (c *Console) cookie(secret string, life time.Duration) *http.Cookie {
	return &http.Cookie{
		Name: "comstar_" + c.options.ID, Value: secret, Path: Path, MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, // Strict would withhold it after a link in a web page
	}
}

func (c *Console) heldSecret(r *http.Request) string {
	cookie, err := r.Cookie(c.cookie("", 0).Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (c *Console) session(r *http.Request) *pass {
	c.logins.mu.Lock()
	defer c.logins.mu.Unlock()
	return c.logins.sessions.find(c.heldSecret(r))
}

func (c *Console) login(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodHead { // a link checker
		return
	}
	if secret, secure := c.logins.redeem(pastedCode(r.URL.Query().Get("code")), c.heldSecret(r)); secret != "" {
		cookie := c.cookie(secret, sessionLife)
		cookie.Secure = secure || r.TLS != nil
		http.SetCookie(w, cookie)
		c.options.Log.Info("console login", "from", r.RemoteAddr)
	} else if c.session(r) == nil {
		c.render(w, r, http.StatusUnauthorized, "login", nil, "That link has been used, or is too old.")
		return
	}
	http.Redirect(w, r, c.afterLogin(w, r), http.StatusSeeOther)
}

func (c *Console) logout(w http.ResponseWriter, r *http.Request, session *pass) {
	c.logins.mu.Lock()
	c.logins.sessions.end(session)
	c.logins.mu.Unlock()
	c.Changed()
	http.SetCookie(w, c.cookie("", -time.Second))
	http.Redirect(w, r, Path, http.StatusSeeOther)
}

// guard passes on only a logged-in browser's requests, and of its forms only those from the console's own pages.
func (c *Console) guard(next func(http.ResponseWriter, *http.Request, *pass)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		session := c.session(r)
		if session == nil {
			c.render(w, r, http.StatusUnauthorized, "login", nil, "")
			return
		}
		refuse := func(status int, text string) {
			c.render(w, r, status, "done", session, outcome{Failed: true, Text: text})
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		switch {
		case r.Method != http.MethodPost:
			next(w, r, session)
		case r.ParseForm() != nil:
			refuse(http.StatusBadRequest, "Nothing was done: the form is damaged, or over 2 MiB.")
		case subtle.ConstantTimeCompare([]byte(r.PostFormValue("csrf")), []byte(session.csrf)) != 1:
			refuse(http.StatusForbidden, "Nothing was done: the form is not from this login. Load the page again.")
		case !c.logins.firstSubmission(session, r):
			refuse(http.StatusConflict, "The browser sent this twice, and only the first counted. Activity shows what became of it.")
		default:
			next(w, r, session)
		}
	}
}
