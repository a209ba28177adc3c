package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// The ways to open a file, by what they need of the disk.
const (
	shared    = "mode=rw"                                 // 32 KiB for the -shm file
	exclusive = "mode=rw&_pragma=locking_mode(EXCLUSIVE)" // only an empty -wal file, but it locks others out
	immutable = "mode=ro&immutable=1"                     // nothing, but it does not see a -wal file
)

// A commit that fills the log also moves it into the file, and all else waits. At SQLite's own 1,000 pages, that takes 10 to 20 ms.
const pragmas = "&_pragma=busy_timeout(5000)&_pragma=synchronous(FULL)&_pragma=secure_delete(FAST)&_pragma=wal_autocheckpoint(100)"

// A connector gives the best connection that the disk has room for. Any but a
// shared one serves a single use, so that the next finds room as soon as there is some.
// The pool has one connection, so its methods never run at once.
type connector struct {
	path       string
	migrations []string
	owner      bool // it creates, checks and migrates the store
	checked    bool
	pool       *sql.DB
}

func (c *connector) Driver() driver.Driver { return &sqlite.Driver{} }

func (c *connector) Connect(context.Context) (driver.Conn, error) {
	conn, err := c.openWritable(shared)
	if !mayLackRoom(err) {
		c.pool.SetMaxIdleConns(1)
		return conn, err
	}
	c.pool.SetMaxIdleConns(0)
	conn, err = c.openWritable(exclusive)
	if !mayLackRoom(err) {
		return conn, err
	}
	return c.openReadOnly()
}

// mayLackRoom is generous, since SQLite reports a full disk under several codes.
func mayLackRoom(err error) bool {
	switch codeOf(err) {
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN:
		return true
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

func codeOf(err error) int {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return sqlite3.SQLITE_OK
	}
	return failure.Code() & 0xff
}

func (c *connector) uri(way string) string {
	path := (&url.URL{Path: filepath.ToSlash(c.path)}).EscapedPath()
	return "file:" + path + "?" + way + pragmas
}

// dial returns a connection once prepare has succeeded on it.
func (c *connector) dial(uri string, prepare func(driver.Conn) error) (driver.Conn, error) {
	conn, err := c.Driver().Open(uri)
	if err != nil {
		return nil, diagnose(err)
	}
	if err := prepare(conn); err != nil {
		_ = conn.Close()
		return nil, diagnose(err)
	}
	return conn, nil
}

func (c *connector) openWritable(way string) (driver.Conn, error) {
	if !c.owner {
		return c.dial(c.uri(way), touch)
	}
	if !exists(c.path) {
		file, err := os.OpenFile(c.path, os.O_RDWR|os.O_CREATE, 0o600) // SQLite would let every user read it
		if err != nil {
			return nil, err
		}
		_ = file.Close()
	}
	return c.dial(c.uri(way), func(conn driver.Conn) error {
		version, err := c.check(conn)
		if err != nil {
			return err
		}
		if err := exec(conn, "PRAGMA journal_mode=WAL"); err != nil {
			return err
		}
		return migrate(conn, version, c.migrations)
	})
}

// openReadOnly writes nothing to the disk. A store that is yet to be made or migrated is so in memory.
func (c *connector) openReadOnly() (driver.Conn, error) {
	if c.owner && !exists(c.path) {
		return c.openInMemory("", 0)
	}
	uri := c.uri(exclusive)
	if !exists(c.path+"-wal") && !exists(c.path+"-journal") {
		uri = c.uri(immutable)
	}
	if !c.owner {
		return c.dial(uri, touch)
	}
	var version int
	conn, err := c.dial(uri, func(conn driver.Conn) (err error) {
		version, err = c.check(conn)
		if err != nil {
			return err
		}
		return exec(conn, "PRAGMA query_only=1")
	})
	if err != nil || version == len(c.migrations) {
		return conn, err
	}
	_ = conn.Close()
	return c.openInMemory(uri, version)
}

// openInMemory migrates a copy of the source, which is of this version. With no source it starts from nothing.
func (c *connector) openInMemory(source string, version int) (driver.Conn, error) {
	return c.dial(":memory:", func(conn driver.Conn) error {
		if source != "" {
			if err := copyInto(conn, source); err != nil {
				return err
			}
		}
		if err := migrate(conn, version, c.migrations); err != nil {
			return err
		}
		return exec(conn, "PRAGMA query_only=1")
	})
}

func copyInto(conn driver.Conn, source string) error {
	type restorer interface {
		NewRestore(uri string) (*sqlite.Backup, error)
	}
	copying, err := conn.(restorer).NewRestore(source)
	if err != nil {
		return err
	}
	_, err = copying.Step(-1)
	return errors.Join(err, copying.Finish())
}

// touch reads from the store, which SQLite does not open before that.
func touch(conn driver.Conn) error {
	_, err := queryValue[int64](conn, "PRAGMA user_version")
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, os.ErrNotExist)
}
