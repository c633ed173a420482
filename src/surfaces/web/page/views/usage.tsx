import type { JSX } from "preact";
import type { Amounts, UsageView } from "../../api/views.ts";
import { Empty, Heading, List, Show, Table, Tabs } from "../parts/basics.tsx";
import { compact, dollars } from "../parts/format.ts";
import { apiPath, useView } from "../parts/server.ts";

interface Measure {
  title: string;
  of(amounts: Amounts): number;
  show(value: number): string;
}

const COST: Measure = { title: "Cost", of: ({ usd }) => usd, show: dollars };
const MEASURES: Record<string, Measure> = {
  cost: COST,
  tokens: { title: "Tokens", of: ({ tokensIn, tokensOut }) => tokensIn + tokensOut, show: compact },
  cache: {
    title: "Cache hits",
    of: ({ cached, tokensIn }) => cached / (tokensIn || 1),
    show: (share) => `${Math.round(share * 100)}%`,
  },
};
const CAPS: Record<string, string> = {
  "budget.dailyUsd": "Spent today",
  "budget.agentDailyUsd": "Costliest agent today",
  "budget.dailyCalls": "Model calls today",
};

export function Usage({ days, by }: { days: string; by: string }): JSX.Element {
  const measure = MEASURES[by] ?? COST;
  return (
    <>
      <Heading title="Usage">
        <Tabs
          label="Measure"
          tabs={Object.entries(MEASURES).map(([key, { title }]) => ({
            title,
            href: `?by=${key}&days=${days}`,
            isCurrent: key === by,
          }))}
        />
        <Tabs
          label="Period"
          tabs={["7", "30", "90"].map((each) => ({
            title: `${each} days`,
            href: `?by=${by}&days=${each}`,
            isCurrent: each === days,
          }))}
        />
      </Heading>
      <Show loaded={useView<UsageView>(apiPath("usage", { days }))}>
        {({ day, agent, purpose, project, caps, dailyUsd }) => (
          <>
            <List look="grid" items={caps} empty="No budget is set. Set budget.dailyUsd in roundtable.config.ts.">
              {({ key, of, used, limit }) => {
                const show = key.endsWith("Usd") ? dollars : compact;
                return (
                  <div class="panel tile">
                    <span class="small">
                      {CAPS[key]}
                      {of && `: ${of}`}
                    </span>
                    <span>
                      <strong class="figure">{show(used)}</strong> of {show(limit)}
                    </span>
                    <Bar share={used / limit} />
                  </div>
                );
              }}
            </List>
            {agent.length === 0 ? (
              <Empty>
                No model was called in these days. <a href="/chat">Talk to an agent</a>, and its cost shows here.
              </Empty>
            ) : (
              <>
                <h2>{measure.title} by day</h2>
                <Days days={day} measure={measure} budget={measure === COST ? dailyUsd : undefined} />
                <div class="halves">
                  <Ranking by="agent" rows={agent} measure={measure} />
                  <Ranking by="purpose" rows={purpose} measure={measure} />
                  {project.length > 0 && <Ranking by="project" rows={project} measure={measure} />}
                </div>
              </>
            )}
          </>
        )}
      </Show>
    </>
  );
}

/** A budget far above every day is named and not drawn, or it would flatten the columns. */
function Days({
  days,
  measure: { title, of, show },
  budget,
}: {
  days: Amounts[];
  measure: Measure;
  budget?: number;
}): JSX.Element {
  const peak = Math.max(...days.map(of));
  const line = budget && budget <= 4 * peak ? budget : undefined;
  const top = Math.max(peak, line ?? 0) || 1;
  const percent = (value: number): string => `${(100 * value) / top}%`;
  return (
    <div class="panel">
      <p class="row spread small">
        <span>Highest: {show(peak)}</span>
        {budget && (
          <span>
            Budget{line && " (dashed)"}: {dollars(budget)} a day
          </span>
        )}
      </p>
      <div class="columns" role="img" aria-label={`${title} by day. The figures follow.`}>
        {days.map((day) => (
          <span key={day.name} title={`${day.name}: ${show(of(day))}`} style={{ height: percent(of(day)) }} />
        ))}
        {line && <i style={{ bottom: percent(line) }} />}
      </div>
      <p class="row spread small">
        <span>{days[0]?.name}</span>
        <span>{days.at(-1)?.name}</span>
      </p>
      <details>
        <summary>The figures</summary>
        <Table
          head={["Day", "Calls", ...Object.values(MEASURES).map((each) => each.title)]}
          rows={days
            .filter(({ calls }) => calls > 0)
            .map((day) => [day.name, day.calls, ...Object.values(MEASURES).map((each) => each.show(each.of(day)))])}
        />
      </details>
    </div>
  );
}

function Ranking({
  by,
  rows,
  measure: { title, of, show },
}: {
  by: string;
  rows: Amounts[];
  measure: Measure;
}): JSX.Element {
  const top = Math.max(...rows.map(of)) || 1;
  return (
    <div>
      <h2>
        {title} by {by}
      </h2>
      <List items={rows.toSorted((a, b) => of(b) - of(a))} empty="">
        {(row) => (
          <div class="entry">
            <span class="body">
              <span class="row spread">
                <span>{row.name || "other"}</span>
                <span>{show(of(row))}</span>
              </span>
              <Bar share={of(row) / top} />
            </span>
          </div>
        )}
      </List>
    </div>
  );
}

function Bar({ share }: { share: number }): JSX.Element {
  return (
    <span class="bar">
      <span style={{ width: `${Math.min(100, 100 * share)}%` }} />
    </span>
  );
}
