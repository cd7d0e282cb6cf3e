package lab

import (
	"io"
	"net/http"
	"os"
	"strings"
)

func init() {
	route("GET /folder/", (*Lab).serveTransfer) // and HEAD
	route("PUT /folder/", (*Lab).serveTransfer)
}

// serveTransfer streams /folder/PATH?dsName=NAME&dcPath=PATH, without the lab's lock.
func (l *Lab) serveTransfer(w http.ResponseWriter, r *http.Request) {
	name := "[" + r.URL.Query().Get("dsName") + "] " + strings.TrimPrefix(r.URL.Path, "/folder/")
	isUpload := r.Method == http.MethodPut
	status := 0
	transfer := func(injected Fault) {
		var local string
		switch local, status = l.admitTransfer(r, name); {
		case injected.Fail != nil:
			status = http.StatusInternalServerError
		case status != 0:
		case isUpload:
			status = receiveFile(local, r.Body)
		case !injected.Drop:
			status = sendFile(w, r, local)
		}
	}
	if !l.interceptHTTP(r, Request{Method: r.Method, Body: name, Write: isUpload}, transfer) {
		panic(http.ErrAbortHandler)
	}
	if status != 0 {
		w.WriteHeader(status)
	}
}

// admitTransfer returns the local file, or the status that refuses the request.
func (l *Lab) admitTransfer(r *http.Request, name string) (local string, refusal int) {
	defer l.lock()()
	c := &call{Lab: l, session: l.activeSession(sessionKey(r))}
	if c.session == nil {
		user, password, _ := r.BasicAuth()
		if !l.accepts(user, password) {
			return "", http.StatusUnauthorized
		}
		c.session = &session{readOnly: l.accounts[strings.ToLower(user)].readOnly}
	}
	var dc *ref
	if found, ok := l.descend(l.content.RootFolder, strings.FieldsFunc(r.URL.Query().Get("dcPath"), isSlash)).(ref); ok {
		dc = &found
	}
	target, f := l.resolveIn(name, dc)
	if f != nil {
		return "", http.StatusNotFound
	}
	if r.Method != http.MethodPut {
		if disk, isExtent := strings.CutSuffix(target.path, "-flat.vmdk"); isExtent && l.checkReadable(file{target.ds, disk + ".vmdk"}) != nil {
			return "", http.StatusInternalServerError
		}
		return target.local(), 0
	}
	switch {
	case c.mayWrite(target.ds.Self) != nil:
		return "", http.StatusForbidden
	case l.checkUnlocked(target, nil) != nil, target.ds.room(target, r.ContentLength) != nil:
		return "", http.StatusInternalServerError
	}
	return target.local(), 0
}

// receiveFile writes in place, so an upload that breaks off leaves part of a file.
func receiveFile(local string, body io.Reader) (status int) {
	status = http.StatusOK
	if _, err := os.Stat(local); err != nil {
		status = http.StatusCreated
	}
	out, err := os.Create(local)
	if err != nil {
		return http.StatusNotFound
	}
	defer out.Close()
	if _, err := io.Copy(out, body); err != nil {
		return http.StatusInternalServerError
	}
	return status
}

// sendFile returns 0 once it has answered.
func sendFile(w http.ResponseWriter, r *http.Request, local string) (status int) {
	in, err := os.Open(local)
	if err != nil {
		return http.StatusNotFound
	}
	defer in.Close()
	stat, err := in.Stat()
	if err != nil || stat.IsDir() {
		return http.StatusNotFound
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", stat.ModTime(), in)
	return 0
}
