package dispatch

import "fmt"

// maxImages bounds those of a batch.
const maxImages = 4

// Picture is the result of a tool that answers with an image.
// It has no structured form, beside which Codex drops images.
type Picture struct {
	Caption string
	PNG     []byte
}

// takeImages moves a row's images to its batch, and returns what is left of the row's result.
func (b *batchResult) takeImages(row Result) Result {
	if row.Images == nil {
		return row
	}
	if b.images = append(b.images, row.Images...); len(b.images) > maxImages {
		b.images = b.images[:maxImages]
		return *failure(OutcomeError, "a batch carries at most %d pictures; ask for this one in another call",
			maxImages)
	}
	row.Text += fmt.Sprintf(" It is picture %d of this result. If your host drops that, make the call outside a batch.",
		len(b.images))
	return row
}
