/** What is at work is found without reading what is past. */
export const current = `
CREATE INDEX instances_by_state ON instances (state);
CREATE INDEX instances_by_sign ON instances (seen_at);
CREATE INDEX instances_by_member ON instances (project, member);
`
