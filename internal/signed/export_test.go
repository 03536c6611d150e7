package signed

// NewRemoteOver is NewRemote over a transport of the test's own.
var NewRemoteOver = newRemote
