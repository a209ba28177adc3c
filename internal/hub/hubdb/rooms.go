package hubdb

import (
	"database/sql"

	"comstar/internal/platform/database"
	"comstar/internal/protocol/roomid"
)

// ReadRoomIDs adds the stored rows to a table.
func ReadRoomIDs(db *sql.DB, into *roomid.Table) error {
	var stored []roomid.Row
	err := database.Each(db, func(rows *sql.Rows) error {
		var row roomid.Row
		err := rows.Scan(&row.Key, &row.ID, &row.Former)
		stored = append(stored, row)
		return err
	}, "SELECT room, id, former FROM room_ids")
	if err == nil {
		into.Put(stored...)
	}
	return err
}

// WriteRoomIDs replaces the stored rows that have these keys.
func WriteRoomIDs(tx *sql.Tx, rows []roomid.Row) error {
	for _, row := range rows {
		if _, err := tx.Exec("INSERT OR REPLACE INTO room_ids VALUES (?, ?, ?)", row.Key, row.ID, row.Former); err != nil {
			return err
		}
	}
	return nil
}
