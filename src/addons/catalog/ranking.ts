import MiniSearch from "minisearch";
import { stemmer } from "stemmer";
import type { Listing } from "../../kit/mod.ts";

const FILLERS = new Set(
  ("a all am an and are as at be by can do does for from how i in into is it its of on or that " +
    "the their this to up what which who with").split(" "),
);

/** Words, but one character at a time in the scripts that have no spaces. */
const WORDS =
  /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]|[[\p{L}\p{N}]--[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]]+/gv;
/** Where a word starts inside `listS3Buckets` or `getHTTPStatus`, and not inside `URLs`. */
const HUMPS = /(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu;
const JOINED = /\b[A-Za-z]+[A-Z][a-z]+\b/g;

/** Words of a request, and the words that APIs use for the same thing. */
const SYNONYMS = [
  ["add invite make new open post set start write", "create add"],
  ["change edit modify rename set", "update"],
  ["drop erase remove delete", "delete remove"],
  ["fetch read see show view what which who", "get list"],
  ["find look", "search list"],
  ["abort stop", "cancel"],
  ["ask", "request"],
  ["i me my", "authenticated current"],
].map((pair) => pair.map((words) => words.split(" ").map(stemmer)));

/** Finds the tools that match a query and are allowed, best first. */
export type Ranking = (query: string, isAllowed: (tool: Listing) => boolean) => Listing[];

/** BM25 over names, titles and descriptions, in favour of a tool that does no more than is asked. */
export function rankingOf(tools: readonly Listing[]): Ranking {
  const index = new MiniSearch({
    fields: ["name", "title", "description"],
    tokenize: (text) => [...wordsOf(text), ...joinedWordsOf(text)],
    processTerm: termOf,
    searchOptions: { boost: { name: 2, title: 2, description: 0.5 } },
  });
  index.addAll(tools.map(({ name, title, description }, id) => ({ id, name, title, description })));
  const headlines = tools.map(({ name, title }) =>
    [name, title ?? name].map((text) => wordsOf(String(text)).flatMap((word) => termOf(word) ?? []))
  );

  return (query, isAllowed) => {
    const words = wordsOf(query);
    const said = new Set(words.flatMap((word) => termOf(word) ?? []));
    const stems = new Set(words.map(stemmer));
    const meant = SYNONYMS.flatMap(([from, to]) => from.some((one) => stems.has(one)) ? to : []);
    const terms = new Set([...said, ...meant]);
    const found = index.search([...terms].join(" "), {
      processTerm: (term) => term,
      boostTerm: (term) => said.has(term) ? 1 : 0.6,
      filter: ({ id }) => isAllowed(tools[id]),
    });
    const ranked = found.map(({ id, score, queryTerms }) => {
      // MiniSearch multiplies by the number of terms matched, which favours long descriptions.
      const relevance = score / queryTerms.length;
      const fit = Math.max(...headlines[id].map((headline) => shareIn(terms, headline)));
      return { id, score: tools[id].name === query ? Infinity : relevance * (0.2 + fit) };
    });
    return ranked.sort((a, b) => b.score - a.score).map(({ id }) => tools[id]);
  };
}

function wordsOf(text: string): string[] {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "");
  return plain.replace(HUMPS, " ").toLowerCase().match(WORDS) ?? [];
}

/** "YouTube" is also asked for as one word. */
function joinedWordsOf(text: string): string[] {
  return text.match(JOINED)?.map((one) => wordsOf(one).join("")) ?? [];
}

function termOf(word: string): string | null {
  return FILLERS.has(word) ? null : stemmer(word);
}

/** How much of a name or a title the query accounts for, from 0 to 1. */
function shareIn(terms: Set<string>, headline: string[]): number {
  return headline.filter((term) => terms.has(term)).length / (headline.length || 1);
}
