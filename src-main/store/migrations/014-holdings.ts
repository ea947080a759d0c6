export const holdings = `
  UPDATE reliefs SET arrival = json_remove(json_set(arrival, '$.holdings', arrival -> '$.seat'), '$.seat')
  WHERE arrival IS NOT NULL AND json_type(arrival) = 'object'`
