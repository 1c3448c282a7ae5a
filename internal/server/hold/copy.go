package hold

import (
	"io"
	"net/http"
)

// Copy passes a response on at once and untouched, and keeps its start.
type Copy struct {
	Wrapper
	Record

	wanted func(status int, header http.Header) int
	limit  int
	claim  claim
}

// NewCopy returns a writer that keeps as many bytes of the body as wanted says,
// once it has the status. The caller must call [Copy.Close].
func NewCopy(w http.ResponseWriter, a Allowance, wanted func(status int, header http.Header) int) *Copy {
	return &Copy{Wrapper: Wrapper{w}, wanted: wanted, claim: claim{Allowance: a}}
}

// Close frees the copy.
func (c *Copy) Close() {
	c.Body = nil
	c.claim.free()
}

func (c *Copy) noteStatus(status int) {
	if c.Status == 0 && status >= http.StatusOK {
		c.Status, c.Head = status, c.Header().Clone()
		c.limit = c.wanted(status, c.Head)
	}
}

// WriteHeader implements [http.ResponseWriter].
func (c *Copy) WriteHeader(status int) {
	c.noteStatus(status)
	c.ResponseWriter.WriteHeader(status)
}

// Write implements [http.ResponseWriter].
func (c *Copy) Write(p []byte) (int, error) {
	c.noteStatus(http.StatusOK)
	if !c.Full {
		kept := p[:min(len(p), c.limit-len(c.Body))]
		var allowed bool
		c.Body, allowed = c.claim.append(c.Body, kept, 0)
		c.Full = !allowed || len(kept) < len(p)
	}
	return c.ResponseWriter.Write(p)
}

// ReadFrom leaves what is not kept to the client's writer, which may use sendfile.
func (c *Copy) ReadFrom(r io.Reader) (int64, error) {
	c.noteStatus(http.StatusOK)
	start, err := io.Copy(onlyWriter{c}, io.LimitReader(r, int64(c.limit-len(c.Body))+1))
	if err != nil {
		return start, err
	}
	rest, err := io.Copy(c.ResponseWriter, r)
	return start + rest, err
}

// onlyWriter hides ReadFrom, which io.Copy would call again.
type onlyWriter struct{ io.Writer }

// Flush implements [http.Flusher].
func (c *Copy) Flush() { _ = c.FlushError() }

// FlushError serves [http.ResponseController].
func (c *Copy) FlushError() error {
	c.noteStatus(http.StatusOK)
	return http.NewResponseController(c.ResponseWriter).Flush()
}
