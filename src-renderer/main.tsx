import './kit/index.ts'
import { createRoot } from 'react-dom/client'
import { App } from './shell/app.tsx'

createRoot(document.getElementById('root') as HTMLElement).render(<App />)
