package esxishell

import (
	"context"
	"strconv"

	"plumb.vmware/internal/step"
)

func (w *Writer) grant(ctx context.Context, s step.Grant) error {
	p := s.Permission
	_, err := w.vimCmd(ctx, "vimsvc/auth/entity_permission_add",
		entity(s.Entity), p.Principal, strconv.FormatBool(p.Group), s.Role, strconv.FormatBool(p.Propagate))
	return err
}

func (w *Writer) revoke(ctx context.Context, s step.Revoke) error {
	_, err := w.vimCmd(ctx, "vimsvc/auth/entity_permission_remove", entity(s.Entity), s.Principal, strconv.FormatBool(s.Group))
	return err
}

func entity(ref step.Ref) string { return "vim." + ref.Type + ":" + ref.Value }
