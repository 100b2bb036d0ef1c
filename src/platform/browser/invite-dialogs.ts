/** The matches that are entered by another service's invitations, and not by their code. The screens open that dialog. */
export const inviteDialogs = new WeakMap<object, () => Promise<void>>();
