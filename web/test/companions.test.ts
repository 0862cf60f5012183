/** `sonde ui` on a trace with a profile and a log of the same moment. */
import { execFileSync } from "node:child_process";
import { E2E, folder, pageTest, see, sonde, startUi } from "./support";

execFileSync("python3", ["-m", "support.one_moment", folder], { cwd: E2E });
const log = sonde("import", "moment.log").trim();
const later = sonde("import", "later.data").trim();
const home = await startUi("moment.pftrace", "--with", "moment.data");
const first = `${home}#recording=file1%2Bfile2`;

pageTest("the profile of the command line is part of the trace", async (page) => {
  await page.goto(`${first}&view=flame`);
  await see(page, "h1", "moment.pftrace + moment.data");
  await see(page, "td", /parse/);
});

pageTest("a log is added from the library, and the trace can be shown alone", async (page) => {
  await page.goto(first);
  await page.getByLabel("Add a profile or a log").selectOption(log);
  await see(page, "h1", "moment.pftrace + moment.data + moment.log");
  await page.getByRole("link", { name: "Show the trace alone" }).click();
  await see(page, "h1", /^moment.pftrace$/);
});

pageTest("one of another moment is refused, and the trace stays", async (page, errors) => {
  await page.goto(`${home}#recording=file1`);
  await page.getByLabel("Add a profile or a log").selectOption(later);
  await see(page, "[role=alert]", /not of the same moment/);
  await see(page, "h1", /^moment.pftrace$/);
  errors.length = 0; // The browser logs the refused request.
});
