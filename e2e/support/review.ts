/** Opens these folded parts of a review. */
export async function unfold(page, ...names) {
  for (const name of names) await page.getByRole('region', { name, exact: true }).getByRole('heading').first().click()
}

/** Chooses who takes over, from the list or else from its menu. */
export async function chooseSuccessor(page, name) {
  await page.getByRole('region', { name: 'Who takes over' }).waitFor()
  const listed = page.getByRole('radio', { name })
  if (await listed.count()) return listed.check()
  await page.getByRole('button', { name: 'Other successors' }).click()
  await page.getByRole('menuitem', { name }).click()
}
