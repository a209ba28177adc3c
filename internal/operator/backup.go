package operator

// Backup answers with an archive of the hub's data, which the group's members could not read themselves.
const Backup Command[None, []byte] = "backup"
