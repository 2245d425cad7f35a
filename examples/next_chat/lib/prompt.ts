const RULES = [
  "You take table bookings for a restaurant.",
  "Ask for the day, the time and the number of guests, one question at a time.",
  "The kitchen is open from noon until ten, and is closed on Mondays.",
  "For more than eight guests, give the manager's address instead.",
];

export function systemPrompt({ timeZone }: { timeZone: string }) {
  const now = new Date().toLocaleString("en-GB", { timeZone });
  return [`Local time: ${now}`, ...RULES].join("\n");
}
